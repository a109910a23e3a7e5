"""Finding the line of a failed call's output that says why it failed."""

import re

MESSAGE_LENGTH = 160
SEARCHED_CHARACTERS = 2_000

_WRAPPING = re.compile(r"</?(?:tool_use_)?error>|\x1b\[[\d;]*m")
_PREAMBLE = re.compile(r"(?:error: )?(?:exit code|process exited|command exited|traceback|chunk id|wall time)", re.I)
_TRACEBACK = "Traceback (most recent call last):"
_VARYING = re.compile(r"\b(?:\d+\.\d+(?=m?s\b)|\d{4,}(?=(?:m?s)?\b)|[0-9a-f]{8}[0-9a-f-]*\b)")


def error_message(output: str) -> str:
    """The error's line with `#` for the ids and timings that differ between two tries."""
    return _VARYING.sub("#", error_line(output))[:MESSAGE_LENGTH].strip()


def error_line(output: str) -> str:
    """The line that says why a call failed."""
    lines = _lines(output[:SEARCHED_CHARACTERS])
    if lines and (_PREAMBLE.match(lines[0]) or _TRACEBACK in lines):
        lines = _lines(output[-SEARCHED_CHARACTERS:])[::-1]
    return lines[0] if lines else ""


def _lines(text: str) -> list[str]:
    stripped = [line.strip().strip("= ") for line in _WRAPPING.sub("", text).splitlines()]
    return list(filter(None, stripped))
