"""Finding the signs of checks' results in a command's output."""

import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field

from apps.lib.checks.kinds import CheckKind
from apps.lib.checks.signs import ANY, LINT_OR_TYPES, SIGNS, TASK_FAILURES, TASK_SUCCESS, Says, Sign
from apps.lib.checks.tasks import kind_of_task

READ_CHARACTERS = 200_000  # At each end of the output.
LINE_CHARACTERS = 300  # This bounds what a pattern can cost, so that the time is linear in the output.

Kinds = tuple[CheckKind, ...]

_SIGNS = {f"sign{number}": sign for number, sign in enumerate(SIGNS)}
_SIGN = re.compile("|".join(f"(?P<{name}>{sign.pattern})" for name, sign in _SIGNS.items()))
_PASSES = (Says.PASSED, Says.PART_PASSED, Says.LONE_PASS)
_TASK_FAILURE = re.compile("|".join(TASK_FAILURES))
_TASK_SUCCESS = re.compile(TASK_SUCCESS)
# What comes before a tool's own words: a task's name, a line's number from `grep -n`, or a container's name.
_PREFIX = re.compile(
    r"\[(?!warn\])[a-z][\w:./-]*\] |[@a-z][\w@/-]*[: ](?:test|lint|type|check|build)[\w:-]*: |\d+(?:[:-](?!\d)|→|\t)"
    r"|[a-z][\w.-]*[-_]\d+ +\| "
)
# How npm, bun, mise and their like announce what a task runs.
_BANNER = re.compile(r"(?:\[[\w:.-]+\] )?[>$] (.*)")
# How agents mark output that they have shortened.
_CUT = re.compile(
    r"\d (?:lines|characters|chars|tokens|bytes) (?:truncated|omitted)|Output too large|omitted \d+ of \d+ lines"
    r"|[\[(<](?:\.\.\. ?)?(?:output |content )?truncated|output (?:was |is |has been )?truncated",
    re.IGNORECASE,
)
_BARE_WORDS = ("OK", "PASS", "FAIL")  # Any script may print these.
_TIMED_OUT = re.compile(r"(?:Error: )?[Cc]ommand (?:timed out|was (?:killed|cancelled))|Exit code (?:124|130|137|143)$")
_NO_FOLDER = re.compile(r".*\bcd:.*(?:[Nn]o such file|can't cd)")
# What an agent writes where a command printed nothing.
_FILLER = re.compile(
    r"\(.*no (?:output|content)\)$|(?:Output: )?\(empty\)$|Shell cwd was reset|Process Group PGID|npm notice"
)


@dataclass(slots=True)
class Printed:
    lines: list[str] = field(default_factory=list)  # Stripped, and without the blank ones.
    line_count: int = 0
    announced: list[str] = field(default_factory=list)  # The command lines that runners said they would run.
    signs: Counter[tuple[Says, Kinds]] = field(default_factory=Counter)
    is_cut: bool = False
    timed_out: bool = False
    missed_folder: bool = False  # A `cd` failed.
    shown: set[CheckKind] = field(default_factory=set)  # The kinds of check that must have run.

    def says(self, what: Says, kind: CheckKind) -> bool:
        """Whether there is a sign that only this kind of check prints."""
        return (what, (kind,)) in self.signs

    def may_say(self, what: Says, kind: CheckKind) -> bool:
        """Whether there is a sign that this kind of check prints, among others."""
        return any(says is what and kind in kinds for says, kinds in self.signs)

    def passes_of(self, kind: CheckKind) -> int:
        """Count the lines that may tell of a pass of this kind of check."""
        return sum(count for (says, kinds), count in self.signs.items() if says in _PASSES and kind in kinds)

    def has_fault_of(self, kind: CheckKind) -> bool:
        """Whether there is trouble in the words of a tool of this kind, which a log would not have."""
        return any(says is Says.TROUBLE and kind in kinds and kinds != ANY for says, kinds in self.signs)


def read_output(output: str, echoed: Container[str] = ()) -> Printed:
    """Read an output. The lines that the command line itself `echoed` are no tool's words."""
    printed = Printed()
    if len(output) > 2 * READ_CHARACTERS:
        output = f"{output[:READ_CHARACTERS]}\n{output[-READ_CHARACTERS:]}"
        printed.is_cut = True
    for whole_line in output.splitlines():
        printed.line_count += 1
        line = whole_line[:LINE_CHARACTERS].strip()
        if not line or _FILLER.match(line):
            continue
        if banner := _BANNER.match(line):
            printed.announced.append(banner[1])
        printed.lines.append(line)
        printed.timed_out |= bool(_TIMED_OUT.match(line))
        printed.missed_folder |= "cd:" in line and bool(_NO_FOLDER.match(line))
        sign = _sign_of(line)
        if sign and line not in echoed:
            says = Says.LONE_PASS if printed.line_count <= sign.lines_above else sign.says
            printed.signs[says, sign.kinds] += 1
            is_telling = len(sign.kinds) == 1 or sign.kinds == LINT_OR_TYPES  # Far more run Ruff than ty.
            if is_telling and line not in _BARE_WORDS:
                printed.shown.add(sign.kinds[0])
    printed.is_cut |= bool(_CUT.search(output))
    return printed


def is_reassuring(line: str) -> bool:
    """Whether a line is a sign of passing, or only a runner's banner."""
    if sign := _sign_of(line):
        return sign.says in _PASSES
    return bool(_BANNER.match(line))


def _sign_of(line: str) -> Sign | None:
    if failure := _TASK_FAILURE.match(line):
        kind = kind_of_task(failure[failure.lastindex]) if failure.lastindex else None
        return Sign((kind,) if kind else ANY, Says.FAILED, _TASK_FAILURE.pattern)
    if (success := _TASK_SUCCESS.match(line)) and (kind := kind_of_task(success[1])):
        return Sign((kind,), Says.PART_PASSED, TASK_SUCCESS)
    found = _SIGN.match(line)
    if not found and (prefix := _PREFIX.match(line)):
        found = _SIGN.match(line[prefix.end() :].lstrip())
    return _SIGNS[found.lastgroup] if found and found.lastgroup else None
