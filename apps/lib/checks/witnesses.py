"""What the other commands of a line tell of a check: an `echo` beside it, and the filters that cut its output."""

import re
from collections.abc import Sequence

from apps.lib.checks.printed import Printed, is_reassuring
from apps.lib.shell import Command
from apps.lib.shell.flow import Link

DEFAULT_HEAD_LINES = 10

_EXIT_CODE = re.compile(r"\$\?|\$\{(?:PIPESTATUS\[0\]|pipestatus\[1\])\}")
_LINE_COUNT = re.compile(r"(?:-n|-|--lines=)?(\d{1,9})")
_GREPS = ("grep", "egrep", "rg")
_IN_A_FAILURES_SUMMARY = ("fail", "test result", "tests", "passed")


def echoed_success(link: Link, later: Sequence[Link], printed: Printed) -> bool | None:
    """Read a command's exit code from the `echo "exit: $?"` or `|| echo failed` that comes next, if there is one."""
    following = later[len(link.filters) :][:1]
    if not following or following[0].command.program != "echo":
        return None
    text = " ".join(following[0].command.words[1:])
    variable = _EXIT_CODE.search(text)
    if not variable:
        is_fallback = following[0].is_fallback and link.gates and text.strip() in printed.lines
        return False if is_fallback else None
    if variable[0] == "$?" and not link.gates:
        return None
    before = text[: variable.start()].lstrip()
    after = text[variable.end() :].rstrip()
    for line in reversed(printed.lines):
        code = line.removeprefix(before).removesuffix(after)
        if code.isdecimal() and line == f"{before}{code}{after}":
            return code == "0"
    return None


def echo_of(link: Link) -> str:
    """Return the line that a command prints, if it is an `echo`."""
    return " ".join(link.command.words[1:]).strip() if link.command.program == "echo" else ""


def would_show_failure(link: Link, printed: Printed) -> bool:
    """Whether the closing lines of a failure would have got through the command's filters."""
    return not printed.is_cut and all(_keeps_failures(command, printed) for command in link.filters)


def was_silent(links: Sequence[Link], place: int, printed: Printed) -> bool:
    """Whether a command printed nothing: between the `echo`s around it, every line is a banner or a pass."""
    link = links[place]
    if printed.is_cut or link.is_diverted:
        return False
    if any(command.program not in ("head", "tail", "tee", "cat") for command in link.filters):
        return False
    lines = printed.lines
    for echo in map(echo_of, links[:place]):
        if echo in lines:
            lines = lines[lines.index(echo) + 1 :]
    for echo in map(echo_of, links[place:]):
        if echo in lines:
            lines = lines[: lines.index(echo)]
    return all(map(is_reassuring, lines))


def _keeps_failures(command: Command, printed: Printed) -> bool:
    arguments = command.words[1:]
    if command.program == "head":
        counts = [int(found[1]) for found in map(_LINE_COUNT.fullmatch, arguments) if found]
        return "-c" not in arguments and printed.line_count < min(counts, default=DEFAULT_HEAD_LINES)
    if command.program in _GREPS:
        options = "".join(word for word in arguments if word.startswith("-") and word[1:].isalpha())
        pattern = " ".join(arguments).lower()
        if "v" in options:
            return "fail" not in pattern
        return any(words in pattern for words in _IN_A_FAILURES_SUMMARY)
    return command.program in ("tail", "tee", "cat", "sort", "uniq")
