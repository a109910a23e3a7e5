"""The opening of a long text, for the summary."""

import re
from typing import NamedTuple

from apps.lib.text import first_line

MAX_LINES = 16
GIST_CHARACTERS = 240

_LEADING_MARK = re.compile(r"#{1,6} |[-*>] |\d{1,3}\. ")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")


class Excerpt(NamedTuple):
    text: str
    is_cut: bool


def excerpt_of(text: str, length: int) -> Excerpt:
    """Keep whole lines up to about this many characters. Only a line that alone is too long is cut, at a word."""
    text = text.strip()
    kept: list[str] = []
    room = length
    for line in text[: 4 * length].splitlines():
        if len(line) > room:
            if room > length // 2:
                kept.append((line[:room].rpartition(" ")[0] or line[:room]) + "…")
            break
        if line and sum(map(bool, kept)) == MAX_LINES:
            break
        kept.append(line)
        room -= len(line)
    else:
        return Excerpt("\n".join(kept), len(text) > 4 * length)
    while len(kept) > 1 and _only_introduces(kept[-1]):
        kept.pop()
    return Excerpt("\n".join(kept), is_cut=True)


def gist_of(markdown: str) -> str:
    """Run a reply's opening together as one line, without its headings, tables and blocks of code."""
    said = []
    is_code = False
    for line in markdown[: 8 * GIST_CHARACTERS].splitlines():
        line = line.strip()
        if line.startswith("```"):
            is_code = not is_code
        elif line.strip("-*") and not is_code and not line.startswith(("#", "|")):
            mark = _LEADING_MARK.match(line)
            said.append(f"· {line[mark.end() :]}" if mark else line)
    text = " ".join(said).removeprefix("· ").replace("**", "").replace(": · ", ": ") or markdown
    return first_line(_LINK.sub(r"\1", text[: 8 * GIST_CHARACTERS]), GIST_CHARACTERS)


def _only_introduces(line: str) -> bool:
    """Whether a line says nothing without the next: a blank, a heading or a rule."""
    return not line.strip("-`* ") or line.startswith("#") or line.rstrip("* ").endswith(":")
