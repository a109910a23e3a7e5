"""Syntax colours for the rows of a diff."""

import html
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from django.utils.safestring import SafeString
from pygments.lexers import find_lexer_class_for_filename

from apps.core.colouring import MAX_CHARACTERS, highlight
from apps.core.diffs import DiffRow, Token, diff_rows, diff_table

_TOKEN = re.compile(r'<span class="([^"]*)">([^<]*)</span>|([^<]+)')


def coloured_table(diff: str, path: str) -> SafeString:
    """Lay out a file's hunks, in the colours of its language."""
    rows = diff_rows(diff)
    if language := language_of(path):
        colour_rows(rows, language)
    return diff_table(rows)


def language_of(path: str) -> str:
    """Name a file's language by its extension, or by its name if it has none. It is empty if unknown."""
    name = posixpath.basename(path)
    _, extension = posixpath.splitext(name)
    return _language_named(f"file{extension}" if extension else name)


@lru_cache(maxsize=512)
def _language_named(name: str) -> str:
    lexer = find_lexer_class_for_filename(name)
    return lexer.aliases[0] if lexer and lexer.aliases else ""


def colour_rows(rows: Sequence[DiffRow], language: str) -> None:
    """Set the rows' tokens. Each side of a hunk is read as one text, so a string or comment may span lines."""
    for is_gap, group in groupby(rows, lambda row: row.kind == "gap"):
        hunk = list(group)
        if is_gap:
            continue
        if any(row.kind == "removed" for row in hunk):
            _colour_side([row for row in hunk if row.kind != "added"], language)
        _colour_side([row for row in hunk if row.kind != "removed"], language)


def _colour_side(rows: Sequence[DiffRow], language: str) -> None:
    for batch in _batches(rows):
        markup = highlight("\n".join(row.text for row in batch), language)
        for row, line in zip(batch, markup.split("\n"), strict=False):
            tokens = [Token(html.unescape(inside or plain), style) for style, inside, plain in _TOKEN.findall(line)]
            if "".join(token.text for token in tokens) == row.text:  # A lexer may drop or change a character.
                row.tokens = tokens


def _batches(rows: Sequence[DiffRow]) -> Iterator[list[DiffRow]]:
    """Split rows into the longest stretches that may be coloured at once."""
    batch: list[DiffRow] = []
    size = 0
    for row in rows:
        length = len(row.text) + 1
        if batch and size + length > MAX_CHARACTERS:
            yield batch
            batch = []
            size = 0
        batch.append(row)
        size += length
    if batch:
        yield batch
