"""A session's rows as JSON Lines, the form in which they are archived and read.

Each message is followed by its parts. The session comes last, so that a new title moves no other line.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from apps.stores.jsonl import Object


class Row(NamedTuple):
    table: str
    id: str
    time_created: Any
    data: bytes | Object  # Bytes are JSON as OpenCode wrote it, and may be damaged.


def as_lines(rows: Iterable[Row]) -> bytes:
    lines = bytearray()
    for row in rows:
        data = msgspec.Raw(row.data or b"null") if isinstance(row.data, bytes) else row.data
        lines += msgspec.json.encode(row._asdict() | {"data": data}).translate(None, b"\r\n") + b"\n"
    return bytes(lines)
