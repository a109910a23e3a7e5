"""What a shell command line runs.

`syntax` parses it, `wrappers` looks through `sudo`, `uv run` and the like, and `labels` names the work, as `go test`.
`pace` tells the lines that cannot take long, and `flow` what becomes of each command's exit code and output.
"""

from apps.lib.shell.labels import label_of
from apps.lib.shell.pace import Pace, pace_of
from apps.lib.shell.syntax import Command, commands_of

__all__ = ["Command", "Pace", "commands_of", "label_of", "pace_of"]
