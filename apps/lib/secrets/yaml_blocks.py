"""YAML's values that take several lines, and the data of a Kubernetes Secret."""

import re
from collections.abc import Iterator
from itertools import pairwise

from apps.lib.secrets.extents import Lead, value_at
from apps.lib.secrets.names import Name
from apps.lib.secrets.rules import Rule, Span
from apps.lib.secrets.values import Holds, is_filled_in, is_secret

_INDICATOR = re.compile(r"[|>][+-]?\d?[ \t]*\r?\n")
_LINE = re.compile(r"(?P<indent>[ \t]*)(?P<content>[^\r\n]*)(?:\r?\n|\Z)")
_ITEM = re.compile(r"[ \t]*\r?\n[ \t]*- +(?=\S+[ \t\r]*(?:\n|\Z))")

_KIND = re.compile(r"""kind["']?: *["']?(\w+)""")
_DOCUMENT_EDGE = re.compile(r"---[ \t]*\r?\n|\bapiVersion\b")
_DATA = re.compile(r"""\b(?:data|stringData)(?::[ \t]*\r?\n|["']?: *(?P<braces>\{))""")
_ENTRY = re.compile(r"""["']?[\w.-]+["']?: ++(?:(["'])(.*?)\1(?= *$| +#)|(.*?[^ ])(?= *+$| ++#))""")
_MEMBER = re.compile(r"""\s*["']?[\w.-]+["']?: *(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s,}]+))\s*,?""")


def under_name(name: Name, start: int) -> Iterator[Span]:
    """The block or the list of random words that follows `name:`, if it is secret."""
    text = name.source
    block = block_scalar(text, start)
    if block and is_secret(name.holds, text[slice(*block)].partition("\n")[0].strip()):
        yield block
    while item := _ITEM.match(text, start):
        value = value_at(text, item.end(), Lead(text, item.end()), whole_word=True)
        if not is_secret(Holds.MAYBE, value.text):
            break
        yield value.span
        start = value.end + value.quoted


def block_scalar(text: str, start: int) -> Span | None:
    """The lines after a `|` or `>` that stands at `start`."""
    indicator = _INDICATOR.match(text, start)
    lines = list(_deeper_lines(text, indicator.end())) if indicator else []
    if not lines or lines[0]["content"].startswith("-----BEGIN"):
        return None  # A private key has its own rule, and a certificate is public.
    return lines[0].start("content"), lines[-1].end("content")


def _deeper_lines(text: str, start: int) -> Iterator[re.Match[str]]:
    """The lines from `start` on that are indented more than the one before."""
    parent = _LINE.match(text, start - 1 - len(Lead(text, start - 1).text))
    depth = _depth(parent) if parent else 0
    for line in _LINE.finditer(text, start):
        if not line["content"] or _depth(line) <= depth:
            return
        yield line


def _depth(line: re.Match[str]) -> int:
    """How far a line is indented. The first key of a list's item is as deep as the others."""
    return len(line["indent"]) + 2 * line["content"].startswith("- ")


def _secret_data(text: str) -> Iterator[Span]:
    """Find every value under a Secret's data, whatever its key. kubectl prints the data before the kind."""
    edges = [edge.start() for edge in _DOCUMENT_EDGE.finditer(text)]
    for start, end in pairwise([0, *edges, len(text)]):
        if "Secret" not in _KIND.findall(text, start, end):
            continue
        done = start
        while data := _DATA.search(text, done, end):
            done = data.end()
            values = _members(text, done) if data["braces"] else _entries(text, done)
            for value_start, done in values:
                if is_filled_in(text[value_start:done]):
                    yield value_start, done


def _members(text: str, start: int) -> Iterator[Span]:
    while member := _MEMBER.match(text, start):
        yield member.span(member.lastindex or 0)
        start = member.end()


def _entries(text: str, start: int) -> Iterator[Span]:
    done = start
    for line in _deeper_lines(text, start):
        entry = _ENTRY.match(text, *line.span("content"))
        if entry and line.start() >= done:
            value = entry.span(entry.lastindex or 0)
            value_start, done = block_scalar(text, value[0]) or value
            yield value_start, done


RULE = Rule("value in a Kubernetes Secret", r"""kind[\\"']*: *[\\"']*Secret""", _secret_data)
