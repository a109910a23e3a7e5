"""A session's rows as JSON Lines, the form in which they are archived and read.

Each message is followed by its parts. The session comes last, so that a new title moves no other line.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from apps.stores.reading.jsonl import Object


class Row(msgspec.Struct, gc=False):
    table: str
    id: str
    time_created: Any
    data: msgspec.Raw | Object


def raw(data: bytes | None) -> msgspec.Raw:
    """Put JSON as OpenCode wrote it, which may be damaged, on one line."""
    return msgspec.Raw(data.replace(b"\n", b"").replace(b"\r", b"") if data else b"null")


def as_lines(rows: Iterable[Row]) -> bytes:
    return msgspec.json.Encoder().encode_lines(rows)
