"""The opening of a long text, for the summary."""

from typing import NamedTuple

MAX_LINES = 8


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


def _only_introduces(line: str) -> bool:
    """Whether a line says nothing without the next: a blank, a heading or a rule."""
    return not line.strip("-`* ") or line.startswith("#") or line.rstrip("* ").endswith(":")
