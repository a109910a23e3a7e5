"""Editing text by position and by line."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from apps.lib.aligning import Aligner

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Span(NamedTuple):
    start: int
    end: int


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


def replaced(text: str, replacements: Iterable[Replacement]) -> str:
    """Make all the replacements. Where two overlap, the first stands for both."""
    pieces = []
    done = 0
    for start, end, new in sorted(replacements):
        if new == text[start:end]:
            continue
        if start >= done:
            pieces += [text[done:start], new]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def splice(text: str, start: int, end: int, new: str = "") -> str:
    return text[:start] + new + text[end:]


def skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def newline_of(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    """Return the position just past the line's ending."""
    return text.find("\n", at) + 1 or len(text)


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text)


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def blanked(text: str) -> str:
    """Return only a text's line endings."""
    return "".join(re.findall(r"\r?\n", text))


def indent_at(text: str, at: int) -> str:
    line = text[line_start(text, at) : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def begins_line(text: str, at: int) -> bool:
    return not text[line_start(text, at) : at].strip()


def insert_lines(text: str, at: int, lines: str) -> str:
    """Insert lines that end in LF, with the file's own endings. A file that had no final newline still has none."""
    if at and text[at - 1] != "\n":
        lines = "\n" + lines.removesuffix("\n")
    return splice(text, at, at, lines.replace("\n", newline_of(text)))


def retext(old: str, new: str, newline: str) -> str:
    """Return `new` with this line ending, except that the lines which `old` had keep their bytes."""
    before = lines_of(old)
    after = lines_of(with_lf(new))
    pieces = []
    for tag, start, end, first, last in Aligner(list(map(with_lf, before)), after).get_opcodes():
        if tag == "equal":
            pieces += before[start:end]
        else:
            pieces.append("".join(after[first:last]).replace("\n", newline))
    return "".join(pieces)
