"""Passwords in SQL, in .pgpass, and in the columns of a table."""

import re
from collections.abc import Iterator

from apps.lib.secrets.extents import Lead, value_at
from apps.lib.secrets.rules import Rule, Span
from apps.lib.secrets.values import COMMON_WORDS, Holds, is_filled_in, is_secret, looks_like_password, named_to_hold
from apps.lib.secrets.views import POSTGRES_PORT

_IDENTIFIED = re.compile(
    r"""IDENTIFIED\s+(?:(?:WITH|VIA)\s+\S{1,40}\s+)?(?:BY|AS|USING)\s+(?:PASSWORD\s+)?"""
    r"""|(?i:(?:user|to|exists) \S{1,120}\s+identified\s+(?:with\s+\S{1,40}\s+)?by\s+(?='))"""
    r"""|(?i:set password for \S{1,120} ?= ?(?=')|\bcrypt\((?='))"""
)
_PGPASS = re.compile(
    rf"""(?:^(?:\S{{1,200}}pgpass:)?[ \t]*|["'])(?:[\w.-]{{1,120}}|\*):(?:{POSTGRES_PORT}|\*)"""
    r":(?:[\w.-]{1,80}|\*):(?:[\w.@-]{1,80}|\*):(?=\S)(?!\*:)",
    re.MULTILINE,
)
_INSERT = re.compile(r"(?i:insert\s+into)\s+\S{1,80}\s*\(([^()]{1,600})\)\s*(?i:values)")
_ROW_START = re.compile(r"\s*,?\s*\(")
_SQL_VALUE = re.compile(r"\s*(?:'((?:[^'\n]|'')*)'|[^,()'\n]*(?:\([^()\n]*\))?)\s*[,)]")
_HEADER = re.compile(r"""^[\w ".-]{0,60}([,|\t])[\w "|,\t.-]{1,400}\r?$""", re.MULTILINE)
_ROW = re.compile(r"\n([^\r\n]+)\r?")


def _statements(text: str) -> Iterator[Span]:
    for match in _IDENTIFIED.finditer(text):
        value = value_at(text, match.end(), Lead(text, match.start()))
        word = value.text if value.quoted else value.text.removesuffix(";")
        is_prose = not value.quoted and (word.lower() in COMMON_WORDS or (word.isalpha() and word.isupper()))
        if is_secret(Holds.PASSWORD, word) and not is_prose:
            yield value.start, value.start + len(word)


def _pgpass(text: str) -> Iterator[Span]:
    """Find the last field of host:port:database:user:password."""
    for line in _PGPASS.finditer(text):
        value = value_at(text, line.end(), Lead(text, line.start() + 1), whole_word=True)
        if is_filled_in(value.text):
            yield value.span


def _inserts(text: str) -> Iterator[Span]:
    for insert in _INSERT.finditer(text):
        columns = [_column_holds(name) for name in insert[1].split(",")]
        position = insert.end()
        while any(columns) and (row := _ROW_START.match(text, position)):
            position = row.end()
            for holds in columns:
                value = _SQL_VALUE.match(text, position)
                if not value:
                    break
                if holds and is_secret(holds, value[1] or ""):
                    yield value.span(1)
                position = value.end()


def _tables(text: str) -> Iterator[Span]:
    """Find secret columns in CSV and in what psql, mysql and Markdown draw. A value there must look the part."""
    done = 0
    for header in _HEADER.finditer(text):
        separator = header[1] if "|" not in header[0] else "|"
        columns = [_column_holds(name) for name in header[0].split(separator)]
        if header.start() < done or not any(columns):
            continue
        done = header.end()
        while row := _ROW.match(text, done):
            cells = row[1].split(separator)
            if len(cells) == len(columns):
                yield from _secret_cells(columns, cells, row.start(1))
            elif re.search("[A-Za-z]", row[1]):
                break
            done = row.end()


def _column_holds(heading: str) -> Holds | None:
    name = heading.strip(' \r\n"`[]')
    return named_to_hold(name) if name.count(" ") < 3 else None


def _secret_cells(columns: list[Holds | None], cells: list[str], start: int) -> Iterator[Span]:
    for holds, cell in zip(columns, cells, strict=True):
        value = cell.strip(' "`')
        if holds and looks_like_password(value) and is_secret(holds, value) and not re.search("[=(]['\"]", value):
            yield start + cell.index(value), start + cell.index(value) + len(value)
        start += len(cell) + 1


_COLUMN = r"(?i:password|passwd|secret|secret access key|api[_ ]?key|token)"
_HEADER_HINT = rf"""(?:[,|\t][\w "]*{_COLUMN}[ "|]*|{_COLUMN}[ "]*[,|\t][\w "|,\t.-]*\w[ "|]*)(?:\r?\n|\\+[rn])"""
RULES = [
    Rule("password in SQL", r"IDENTIFIED|(?i:identified\s+(?:with|by\s+\\*')|set password for|\bcrypt\()", _statements),
    Rule("password in .pgpass", rf":(?:{POSTGRES_PORT}|\*):[\w.*-]+:[\w.@*-]+:", _pgpass),
    Rule("secret in SQL", r"(?i:insert\s+into)", _inserts),
    Rule("secret in a table", _HEADER_HINT, _tables),
]
