"""The backup file: a signature, a zstd stream of frames, their inflated size, and a SHA-256 of all that.

A frame is its length in four bytes and then MessagePack. The first is the `Header`, and the others are `Rows`.
Every later version must be able to read this.
"""

import hashlib
import os
import struct
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any, TypeVar

import msgspec
import zstandard

from apps.lib.errors import Refusal

FAMILY = b"Tracedesk backup "
SIGNATURE = FAMILY + b"1\n"
MAX_FRAME_BYTES = 1024**3  # Neither database can store a longer value.
BLOCK_BYTES = 1024 * 1024

_LENGTH, _SIZE = struct.Struct(">I"), struct.Struct(">Q")
_CHECKSUM_BYTES = hashlib.sha256().digest_size

T = TypeVar("T")


class Header(msgspec.Struct):
    made_at: datetime
    migrations: list[tuple[str, str]]
    last_ids: dict[str, int]  # By table.


class Rows(msgspec.Struct):
    table: str
    columns: list[str]
    rows: list[Any]


class Damaged(Refusal):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The backup is damaged: {cause}. Nothing was changed.")


def write_file(file: IO[bytes], header: Header, batches: Iterable[Rows]) -> None:
    checksum, packer = hashlib.sha256(), zstandard.ZstdCompressor(level=3).compressobj()

    def put(data: bytes) -> None:
        checksum.update(data)
        file.write(data)

    def put_frame(value: Header | Rows) -> int:
        data = msgspec.msgpack.encode(value)
        if len(data) > MAX_FRAME_BYTES:
            raise Refusal(f"The database has a row of more than {MAX_FRAME_BYTES:,} bytes, which no backup can hold.")
        put(packer.compress(_LENGTH.pack(len(data))) + packer.compress(data))
        return _LENGTH.size + len(data)

    put(SIGNATURE)
    size = put_frame(header) + sum(map(put_frame, batches))
    put(packer.flush() + _SIZE.pack(size))
    file.write(checksum.digest())


class BackupFile:
    """Opening one reads it through and checks it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.size = self._left = _checked_size(file)
        file.seek(len(SIGNATURE))
        self._stream = zstandard.ZstdDecompressor().stream_reader(file, closefd=False)
        self.header = self._frame(Header)

    def batches(self) -> Iterator[Rows]:
        while self._left:
            yield self._frame(Rows)

    def _frame(self, shape: type[T]) -> T:
        try:
            [length] = _LENGTH.unpack(self._read(_LENGTH.size))
            return msgspec.msgpack.decode(self._read(length), type=shape)
        except (zstandard.ZstdError, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise Damaged(f"it cannot be decoded ({error})") from None

    def _read(self, length: int) -> bytearray:
        if length > min(self._left, MAX_FRAME_BYTES):
            raise Damaged("it inflates to more than it may")
        self._left -= length
        data = bytearray()
        while len(data) < length:
            if not (block := self._stream.read(min(BLOCK_BYTES, length - len(data)))):
                raise Damaged("it ends early")
            data += block
        return data


def _checked_size(file: IO[bytes]) -> int:
    covered = file.seek(0, os.SEEK_END) - _CHECKSUM_BYTES
    file.seek(0)
    if (start := file.read(len(SIGNATURE))) != SIGNATURE:
        if start.startswith(FAMILY) and start[-2:-1].isdigit() and start.endswith(b"\n"):
            raise Refusal("The backup is from a newer version of Tracedesk. Upgrade Tracedesk to restore it.")
        raise Refusal("That is not a file made by `tracedesk backup`. Nothing was changed.")
    checksum = hashlib.sha256(start)
    while block := file.read(max(0, min(BLOCK_BYTES, covered - file.tell()))):
        checksum.update(block)
    if file.read() != checksum.digest():
        raise Damaged("its checksum does not match, so it was cut short or altered")
    file.seek(covered - _SIZE.size)
    return int(_SIZE.unpack(file.read(_SIZE.size))[0])
