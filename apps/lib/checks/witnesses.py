"""What the rest of a line tells of a check: an `echo` beside it, and the limits that it was given."""

import re
from collections.abc import Sequence

from apps.lib.checks.printed import Printed, is_reassuring
from apps.lib.shell.flow import Link
from apps.lib.shell.wrappers import program_of

_EXIT_CODE = re.compile(r"\$\?|\$\{(?:PIPESTATUS\[0\]|pipestatus\[1\])\}")
_MAX_WARNINGS = re.compile(r"--max-warnings[ =](\d{1,9})")
_WARNINGS = re.compile(r"✖ \d+ problems? \(0 errors, (\d+) warning|Found (\d+) warnings? and 0 errors")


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


def has_too_many_warnings(link: Link, printed: Printed) -> bool:
    """Whether a linter counted more warnings than the command, or the task that it ran, allows."""
    allowed = _MAX_WARNINGS.search("\n".join([" ".join(link.command.words), *printed.announced]))
    if not allowed:
        return False
    counts = [found[1] or found[2] for found in map(_WARNINGS.match, printed.lines) if found]
    return any(int(count) > int(allowed[1]) for count in counts)


def may_have_been_killed(link: Link) -> bool:
    """Whether it ran under `timeout`, which ends a command without a word."""
    return any(program_of(word) in ("timeout", "gtimeout") for word in link.command.prefix)
