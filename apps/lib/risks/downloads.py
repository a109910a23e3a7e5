"""Running a script straight from the network."""

import re
from collections.abc import Sequence

from apps.lib.risks.options import arguments_of
from apps.lib.shell import Command
from apps.lib.shell.wrappers import SHELLS

_DOWNLOADERS = {"curl", "wget", "iwr", "irm", "invoke-webrequest", "invoke-restmethod"}
_INTERPRETERS = SHELLS | {"python", "node", "ruby", "perl", "php", "iex", "invoke-expression"}
_SUBSTITUTED = re.compile(r"(?:[$<]\(|`)\s*(?:curl|wget)\s")


def runs_download(command: Command, piped_from: Sequence[Command]) -> bool:
    """`piped_from` has the commands before it in its pipeline."""
    if _SUBSTITUTED.match(command.words[0]):  # What is left of `sh -c "$(curl …)"`.
        return True
    program = command.program.lower()
    if program not in _INTERPRETERS and program not in ("source", "."):
        return False
    arguments = arguments_of(command.words[1:])
    script = "".join(arguments.operands[:1])
    if script.startswith("<") and _SUBSTITUTED.match(script):
        return True
    reads_its_input = script in ("", "-", "/dev/stdin") or (program in SHELLS and arguments.has("-s"))
    return reads_its_input and any(each.program.lower() in _DOWNLOADERS for each in piped_from)
