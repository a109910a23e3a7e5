"""A text as it was before it was escaped or its lines were numbered, which is how the rules read it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from apps.lib.secrets.rules import Secret, Span

POSTGRES_PORT = r"(?:\d{0,2}[56]43\d|6543|25060|26257)"  # A line of .pgpass starts like one of grep.

# A literal that was cut short ends with its line. An apostrophe opens none, and neither does an escaped quote.
_LITERAL = re.compile(
    r"""\\.|"(?P<double>[^"\\\n]*(?:\\.[^"\\\n]*)*)"?"""
    r"""|'(?:(?<!\w')|(?<=\W[bfu]'))(?P<single>[^'\\\n]*(?:\\.[^'\\\n]*)*)'?"""
)
_ESCAPE = re.compile(r"""\\(?:[nrt"'/\\]|u[0-9a-fA-F]{4})""")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}

_LINE_NUMBER = re.compile(
    rf"\n(?:[ \t]{{0,12}}+\d{{1,7}}+(?: ?[→│\t]|[:-](?!\d))|[\w./@+-]{{1,200}}+:(?!{POSTGRES_PORT}:)\d{{1,7}}:"
    r"|(?=[\w./@+-]{1,200}-\d)[\w./@+-]{1,200}?\.\w{1,10}-\d{1,7}-)"
)
_DIFF_MARK = re.compile(r"\n(?:\+|-(?=  |\t|[A-Z]|- \w))")


@dataclass
class View:
    """A text in which each match of a pattern has become one character, and the way back from a place in it."""

    text: str
    original: str
    pattern: re.Pattern[str]
    offset: int  # Of the original in the text that it came from.

    def in_source(self, secrets: Iterable[Secret]) -> Iterator[Secret]:
        for start, end, kind in secrets:
            places, saved = self._replacements
            start += self.offset + saved[bisect_left(places, start)]
            end += self.offset + saved[bisect_left(places, end)]
            yield Secret(start, end, kind)

    @cached_property
    def _replacements(self) -> tuple[list[int], list[int]]:
        """Their places in `text`, and the characters saved by none, by the first, by the first two and so on."""
        places = []
        saved = [0]
        for match in self.pattern.finditer(self.original):
            places.append(match.start() - saved[-1])
            saved.append(saved[-1] + len(match[0]) - 1)
        return places, saved


def without_margins(text: str) -> View:
    """The text without the line numbers of file readers and grep, and with a space for a diff's marks."""
    lines = f"\n{text}"
    plain = _DIFF_MARK.sub("\n ", _LINE_NUMBER.sub("\n", lines))
    return View(plain, lines, _LINE_NUMBER, -1)


def escaped_literals(text: str) -> Iterator[Span]:
    """What lies between the quotes of each string literal that has an escape, such as a file's text inside JSON."""
    for rest_of_line in re.finditer(r"\\.*", text):
        line_start = text.rfind("\n", 0, rest_of_line.start()) + 1
        for literal in _LITERAL.finditer(text, line_start, rest_of_line.end()):
            if literal.lastgroup and _ESCAPE.search(literal[literal.lastgroup]):
                yield literal.span(literal.lastgroup)


def unescaped(text: str, literal: Span) -> View:
    start, end = literal
    return View(_ESCAPE.sub(_plain_escape, text[start:end]), text[start:end], _ESCAPE, start)


def _plain_escape(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    if code.startswith("u"):
        return chr(int(code[1:], 16))
    return _CONTROLS.get(code, code)
