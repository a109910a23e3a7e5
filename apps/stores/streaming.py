"""Reading as much of a file as it takes to identify it, without copying it for the archive."""

from collections.abc import Iterator
from pathlib import Path

from apps.stores.files import MAX_DOCUMENT_BYTES, UTF16_MARKS, as_utf8, open_regular

BLOCK_BYTES = 16 * 1024


def stream(path: Path) -> Iterator[bytes]:
    """A text file as UTF-8; nothing if it cannot be read."""
    try:
        with open_regular(path) as file:
            block = file.read(BLOCK_BYTES)
            if block.startswith(UTF16_MARKS):
                block = as_utf8(block + file.read(MAX_DOCUMENT_BYTES))
            while block:
                yield block
                block = file.read(BLOCK_BYTES)
    except OSError:
        return
