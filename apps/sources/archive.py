"""Reading the raw bytes that sync has kept."""

from collections.abc import Iterator

from apps.lib.packing import unpack
from apps.sources.models import RawChunk

CHUNKS_PER_QUERY = 16


def archived_blocks(file_id: int, start: int = 0) -> Iterator[bytes]:
    chunks = RawChunk.objects.filter(file_id=file_id).order_by("offset")
    position = chunks.filter(offset__lte=start).values_list("offset", flat=True).last() or 0
    while batch := list(chunks.filter(offset__gte=position).values_list("offset", "data")[:CHUNKS_PER_QUERY]):
        for offset, data in batch:
            yield unpack(data)[max(0, start - offset) :]
            position = offset + 1


def archived_bytes(file_id: int, offset: int = 0, length: int | None = None) -> bytes:
    data = bytearray()
    for block in archived_blocks(file_id, offset):
        data += block
        if length is not None and len(data) >= length:
            break
    return bytes(data[:length])
