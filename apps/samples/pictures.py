"""A bar chart as a PNG, for a prompt to attach."""

import base64
import struct
import zlib
from collections.abc import Sequence

HEIGHT, BAR, GAP = 160, 22, 8
PALETTE = bytes.fromhex("f6f7f9 5b7bd5 d9603b")
PAPER, USUAL, LOW = b"\0", b"\1", b"\2"


def bar_chart(values: Sequence[int]) -> str:
    """In base64. Bars under half of the highest stand out."""
    top = max(values)
    rows = []
    for level in range(HEIGHT, 0, -1):
        inks = (
            PAPER if value * (HEIGHT - 2 * GAP) < level * top else LOW if value * 2 < top else USUAL for value in values
        )
        rows.append(b"\0" + PAPER * GAP + b"".join(ink * BAR + PAPER * GAP for ink in inks))
    header = struct.pack(">IIBBBBB", len(rows[0]) - 1, HEIGHT, 8, 3, 0, 0, 0)
    chunks = {b"IHDR": header, b"PLTE": PALETTE, b"IDAT": zlib.compress(b"".join(rows)), b"IEND": b""}
    body = b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + body).decode()
