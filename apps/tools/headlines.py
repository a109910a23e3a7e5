"""What the Tools page says first. "Bash" tells nobody anything, so a shell's commands stand in for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.stores.calls import Verb, verb_of
from apps.tools.report import Report, ToolFigures, added_up

CALLS_TO_JUDGE = 10  # A failure rate over fewer says little.
CALLS_TO_TIME = 3  # Nor does a median.


@dataclass(frozen=True)
class Headlines:
    calls: int
    known_outcomes: int
    known_durations: int
    total_ms: int
    denials: int
    busiest: ToolFigures | None
    busiest_command: ToolFigures | None
    shell_is_busiest: bool
    has_subagents: bool  # They are left out of the slowest: each is a whole piece of work.
    slowest: ToolFigures | None
    least_reliable: ToolFigures | None
    most_denied: ToolFigures | None
    calls_to_time: int | None  # Set if a rarer one is slower, so that the table would seem to say otherwise.
    calls_to_judge: int | None  # Likewise.

    @property
    def busiest_share(self) -> float:
        return _total_ms(self.busiest) / self.total_ms if self.busiest else 0


def headlines_of(report: Report) -> Headlines:
    commands = [command for command in report.commands if command.name]
    tools = [tool for tool in report.tools if not commands or verb_of(tool.name) is not Verb.SHELL]
    shell = added_up(report.commands if commands else [], "Shell calls")
    busiest = _highest([*tools, shell], "total_ms")
    rows = commands + tools
    calls = sum(tool.calls for tool in report.tools)
    not_rare = calls // 10_000 * 10  # About one call in a thousand, as a round number.
    to_time = max(CALLS_TO_TIME, not_rare)
    to_judge = max(CALLS_TO_JUDGE, not_rare)
    plain = [row for row in rows if not _is_subagent(row)]
    slowest = _highest([row for row in plain if row.known_durations >= to_time], "p50_ms")
    least_reliable = _highest([row for row in rows if row.known_outcomes >= to_judge], "failure_rate")
    return Headlines(
        calls=calls,
        known_outcomes=sum(tool.known_outcomes for tool in report.tools),
        known_durations=sum(tool.known_durations for tool in report.tools),
        total_ms=sum(map(_total_ms, report.tools)),
        denials=sum(tool.denials or 0 for tool in report.tools),
        busiest=busiest,
        busiest_command=_highest(commands, "total_ms"),
        shell_is_busiest=busiest is shell,
        has_subagents=len(plain) < len(rows),
        slowest=slowest,
        least_reliable=least_reliable,
        most_denied=_highest(rows, "denials"),
        calls_to_time=None if slowest is _highest(plain, "p50_ms") else to_time,
        calls_to_judge=None if least_reliable is _highest(rows, "failure_rate") else to_judge,
    )


def _highest(rows: Sequence[ToolFigures], figure: str) -> ToolFigures | None:
    """Return the row with the most of a figure, unless none has any."""
    having = [row for row in rows if getattr(row, figure)]
    return max(having, key=lambda row: (getattr(row, figure), row.calls), default=None)


def _is_subagent(row: ToolFigures) -> bool:
    return not row.is_command and verb_of(row.name) is Verb.SUBAGENT


def _total_ms(row: ToolFigures) -> int:
    return row.total_ms or 0
