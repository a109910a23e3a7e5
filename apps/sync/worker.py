"""What an import worker runs. No Django, so that it starts quickly and stays small.

Results travel through files. Through a pipe, a worker would stand idle whenever the writer is busy.
"""

import ctypes
import gc
import logging
import multiprocessing
import os
import signal
import struct
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path

import msgspec

from apps.core.logs import stderr_handler
from apps.ingest.prepare import Prepared, read_unit
from apps.stores.format import Unit

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 8 * 2**20  # Memory that is given back after each unit must be faulted in again for the next.

_SIZE = struct.Struct("<Q")


def start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.root.addHandler(stderr_handler())
    gc.set_threshold(200_000)
    for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
        _call_glibc("mallopt", option, KEPT_BYTES)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def read_to_spool(kind: str, root: Path, units: Sequence[Unit], spool: Path) -> Path:
    path = spool / uuid.uuid4().hex
    with path.open("wb") as file:
        for unit in units:
            data = msgspec.msgpack.encode(read_unit(kind, root, unit))
            file.writelines([_SIZE.pack(len(data)), data])
            del data
    if len(units) == 1:  # A large unit comes alone, and glibc would keep all that it needed.
        _call_glibc("malloc_trim", 0)
    return path


def take_from_spool(path: Path) -> Iterator[Prepared]:
    with path.open("rb") as file:
        while size := file.read(_SIZE.size):
            yield msgspec.msgpack.decode(file.read(*_SIZE.unpack(size)), type=Prepared)
    path.unlink()


def _call_glibc(name: str, *arguments: int) -> None:
    """Other systems have no such calls."""
    with suppress(AttributeError, OSError, TypeError):
        getattr(ctypes.CDLL(None), name)(*arguments)


def _end_with_parent() -> None:
    """A parent that is killed cannot tell its workers to stop."""
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)
