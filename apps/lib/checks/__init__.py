"""Which checks a command line ran, and how they went.

`commands` tells a check by its program and `tasks` by a runner's task. `signs` has what tools print, `printed` finds
that in an output, and `verdicts` weighs it against the exit code.
"""

from apps.lib.checks.commands import TeamCommand
from apps.lib.checks.kinds import CheckKind
from apps.lib.checks.verdicts import Result, Run, runs_of, verdicts_of

VERSION = 1  # Raise it when the same call gives other checks, so that stored sessions are read again.

__all__ = ["VERSION", "CheckKind", "Result", "Run", "TeamCommand", "runs_of", "verdicts_of"]
