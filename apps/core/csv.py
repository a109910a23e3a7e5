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
        writer.writerow(map(cell, row))
        if buffer.tell() >= CHUNK_CHARACTERS:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()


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
