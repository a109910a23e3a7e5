"""Compression of stored bytes. The first byte names the method, so that another can be added."""

import threading

import zstandard

PLAIN = b"\x00"
ZSTD = b"\x01"
WORTH_COMPRESSING_BYTES = 320


class _Codec(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codec = _Codec()


def pack(data: bytes) -> bytes:
    return ZSTD + _codec.compress(data) if len(data) > WORTH_COMPRESSING_BYTES else PLAIN + data


def unpack(packed: bytes | memoryview) -> bytes:
    view = memoryview(packed)
    return _codec.decompress(view[1:]) if view[:1] == ZSTD else bytes(view[1:])
