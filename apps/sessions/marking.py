"""Marking the terms of a search in a step that it found."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Protocol

from django.utils.html import conditional_escape
from django.utils.module_loading import import_string
from django.utils.safestring import mark_safe

Span = tuple[int, int]

EXCERPT_MARGIN = 120

_TAG = re.compile(r"(<[^>]*>)")
_INLINE_TAG = re.compile(r"</?(?:a|b|code|del|em|ins|mark|s|span|strong)\b")


class Term(Protocol):
    def spans_in(self, text: str) -> Iterator[Span]:
        """Where it occurs, in order."""


Terms = Sequence[Term]


def terms_of(query: str) -> Terms:
    """List the words and phrases that a query looks for, without its filters and what it excludes."""
    parse = import_string(import_string("config.parts.QUERY_PARSER"))
    return list(parse(query).terms)


def misses_a_term(shown: str, whole: str, terms: Terms) -> bool:
    """Whether a term occurs in the whole text and not in what is shown of it."""
    return any(any(term.spans_in(whole)) and not any(term.spans_in(shown)) for term in terms)


def marks_in(text: str, terms: Terms) -> list[Span]:
    """Where the terms occur, in order. Those with only white space between them make one mark."""
    marks: list[Span] = []
    for start, end in sorted(span for term in terms for span in term.spans_in(text)):
        if marks and not text[marks[-1][1] : start].strip():
            start, earlier_end = marks.pop()
            end = max(end, earlier_end)
        marks.append((start, end))
    return marks


def marked(text: str, terms: Terms) -> str:
    """Put `<mark>` around the terms. In safe HTML a term may run across inline tags, such as those that colour code."""
    if not terms:
        return text
    parts = _TAG.split(conditional_escape(text))
    is_tag = [index % 2 == 1 for index in range(len(parts))]
    readable = list(map(_as_read, parts, is_tag))
    marks = marks_in("".join(readable), terms)
    offset = 0
    for index, run in enumerate(readable):
        if not is_tag[index]:
            parts[index] = _marked_run(run, offset, marks)
        offset += len(run)
    return mark_safe("".join(parts))


def lost_in_drawing(written: str, drawn: str, terms: Terms) -> list[str]:
    """Quote the text around each term that its HTML does not show, such as a link's address or Markdown's marks."""
    parts = _TAG.split(drawn)
    readable = "".join(_as_read(part, index % 2 == 1) for index, part in enumerate(parts))
    excerpts: list[str] = []
    for term in terms:
        span = next(term.spans_in(written), None)
        if span and not any(term.spans_in("\n".join([readable, *excerpts]))):
            excerpts.append(_around(written, *span))
    return excerpts


def _around(text: str, start: int, end: int) -> str:
    """Return a span with the rest of its lines, or as much of them as the margin allows."""
    before = text[max(0, start - EXCERPT_MARGIN - 1) : start].rpartition("\n")[2]
    after = text[end : end + EXCERPT_MARGIN + 1].partition("\n")[0]
    if len(before) > EXCERPT_MARGIN:
        before = f"…{before[1:]}"
    if len(after) > EXCERPT_MARGIN:
        after = f"{after[:-1]}…"
    return before + text[start:end] + after


def _as_read(part: str, is_tag: bool) -> str:
    if not is_tag:
        return html.unescape(part)
    return "" if _INLINE_TAG.match(part) else "\n"


def _marked_run(run: str, offset: int, marks: Sequence[Span]) -> str:
    """The text between two tags as HTML. It begins at `offset` of the text that the marks are of."""
    pieces = []
    done = 0
    first = bisect_right(marks, offset, key=lambda mark: mark[1])
    for index in range(first, len(marks)):
        start = max(marks[index][0] - offset, 0)
        end = marks[index][1] - offset
        if start >= len(run):
            break
        if run[start:end].strip():  # The white space between two rows or paragraphs can hold no element.
            pieces += [html.escape(run[done:start]), "<mark>", html.escape(run[start:end]), "</mark>"]
            done = end
    return "".join(pieces) + html.escape(run[done:])
