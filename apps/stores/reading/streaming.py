"""Reading as much of a file as it takes to identify it, without copying it for the archive."""

from collections.abc import Iterator
from pathlib import Path

from apps.lib.disk import open_regular
from apps.stores.reading.files import text_blocks

BLOCK_BYTES = 16 * 1024


def stream(path: Path) -> Iterator[bytes]:
    """A text file as UTF-8; nothing if it cannot be read."""
    try:
        with open_regular(path) as file:
            yield from text_blocks(file, BLOCK_BYTES)
    except OSError:
        return
