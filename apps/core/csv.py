"""Any table as a streamed CSV file in which no cell can become a spreadsheet formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import chain

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

CHUNK_CHARACTERS = 64 * 1024

# Spreadsheets skip leading blanks and accept the full-width signs. Where the list separator is a semicolon they also
# ignore our quotes, so a cell can begin after any semicolon, tab or line break.
_FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=(?:[^\S\t\r\n]|["\ufeff])*[=+\-@＝＋－＠])|^(?=[\t\r\n])""")
# To such a spreadsheet, the quote that closes a cell with this ending would open one, and undo the next row's quotes.
_OPEN_END = re.compile(r'[;\t\r\n]"*\Z')
_QUOTED = re.compile(r'[,"\r\n]')


def csv_response(filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    """`rows` is read while the answer is sent, when the viewer's time zone is no longer active."""
    # Without the byte order mark, Excel takes the file for a legacy encoding.
    response = StreamingHttpResponse(chain("\ufeff", csv_chunks(header, rows)), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, re.sub(r"[^\w.-]+", "-", filename)) or ""
    return response


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in chain([header], rows):
        writer.writerow(_cells(row))
        if buffer.tell() >= CHUNK_CHARACTERS:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()


def _cells(row: Sequence[object]) -> list[str]:
    """Quotes at the start of a row hold under any separator, so a first cell's later lines can stay as they are.

    A table therefore puts a diff or a script first.
    """
    cells = list(map(cell, row))
    for index, text in enumerate(cells):
        if index and _OPEN_END.search(text) and _QUOTED.search(text):
            cells[index] += " "
    if isinstance(row[0], str) and "\n" in row[0]:
        cells[0] = f"'{row[0]}" if _FORMULA_START.match(row[0]) else row[0]
    return cells


def cell(value: object) -> str:
    """Unknown is empty and numbers stay numbers. Text that could be a formula gets a leading apostrophe."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | Decimal):
        return str(value)
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return _FORMULA_START.sub("'", str(value))


def dollars(microdollars: int | None) -> Decimal | None:
    return None if microdollars is None else Decimal(microdollars).scaleb(-6)
