"""What `head`, `tail` and `grep` may have taken from a check's output."""

import re
from collections.abc import Iterable

from apps.lib.checks.printed import Printed
from apps.lib.shell import Command
from apps.lib.shell.flow import Link

DEFAULT_LINES = 10
TRIMMED_LINES = 2  # Agents store an output without the blank lines at its two ends.

_LINE_COUNT = re.compile(r"(?:-n|-|--lines=)?(\d{1,9})")
_GREPS = ("grep", "egrep", "rg")
_IN_A_FAILURES_SUMMARY = ("fail", "test result", "tests", "passed")


def would_show_failure(link: Link, printed: Printed) -> bool:
    """Whether the closing lines of a failure would have got through the command's filters."""
    trimmed = 0 if link.command.program == "go" else TRIMMED_LINES  # Go opens no output with a blank line.
    return not printed.is_cut and all(_keeps_failures(command, printed, trimmed) for command in link.filters)


def keeps_earlier_failures(filters: Iterable[Command], printed: Printed) -> bool:
    """Whether a failure above the closing lines would have got through `tail` and `grep`."""
    for command in filters:
        if command.program == "tail" and _may_have_cut(command, printed, TRIMMED_LINES):
            return False
        if command.program in _GREPS and not _grep_keeps(command, ["fail"]):
            return False
    return True


def _keeps_failures(command: Command, printed: Printed, trimmed: int) -> bool:
    if command.program == "head":
        return not _may_have_cut(command, printed, trimmed)
    if command.program in _GREPS:
        return _grep_keeps(command, _IN_A_FAILURES_SUMMARY)
    return command.program in ("tail", "tee", "cat", "sort", "uniq")


def _may_have_cut(command: Command, printed: Printed, trimmed: int) -> bool:
    """Whether the output may be as long as `head` or `tail` allows."""
    arguments = command.words[1:]
    if any(word.startswith(("-c", "--bytes", "+", "-n+")) for word in arguments):
        return True
    counts = [int(found[1]) for found in map(_LINE_COUNT.fullmatch, arguments) if found]
    length = printed.line_count + trimmed if printed.lines else 0
    return length >= min(counts, default=DEFAULT_LINES)


def _grep_keeps(command: Command, telling_words: Iterable[str]) -> bool:
    arguments = command.words[1:]
    options = "".join(word for word in arguments if word.startswith("-") and word[1:].isalpha())
    pattern = " ".join(arguments).lower()
    if "v" in options:
        return "fail" not in pattern
    return any(words in pattern for words in telling_words)
