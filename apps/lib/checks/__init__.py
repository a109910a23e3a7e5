"""Which checks a command line ran, and how they went.

`runs` lists a line's commands. `commands` tells a check by its program, `tasks` by a runner's task, and `containers`
looks inside Docker. `signs` has what tools print, and `printed` finds that in an output. `verdicts` weighs it against
the exit code, the `filters` and the other `witnesses` in the line. `suites` tells which later run answers a failure.
"""

from apps.lib.checks.commands import TeamCommand
from apps.lib.checks.kinds import CheckKind
from apps.lib.checks.runs import Run, runs_of
from apps.lib.checks.suites import Suite
from apps.lib.checks.verdicts import Result, findings_of, verdicts_of

VERSION = 2  # Raise it when the same call gives other checks, so that stored sessions are read again.

__all__ = ["VERSION", "CheckKind", "Result", "Run", "Suite", "TeamCommand", "findings_of", "runs_of", "verdicts_of"]
