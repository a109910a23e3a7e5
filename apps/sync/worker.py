"""What an import worker runs. No Django, so that it starts quickly and stays small.

Results travel through files. Through a pipe, a worker would stand idle whenever the writer is busy.
"""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import uuid
from collections.abc import Sequence
from multiprocessing.connection import wait
from pathlib import Path

import msgspec

from apps.core.logs import stderr_handler
from apps.stores.format import Unit
from apps.sync.units import UnitReading, read_unit


def start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.root.addHandler(stderr_handler())
    gc.set_threshold(200_000)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def read_to_spool(kind: str, root: Path, units: Sequence[Unit], spool: Path) -> Path:
    path = spool / uuid.uuid4().hex
    path.write_bytes(msgspec.msgpack.encode([read_unit(kind, root, unit) for unit in units]))
    return path


def take_from_spool(path: Path) -> list[UnitReading]:
    readings = msgspec.msgpack.decode(path.read_bytes(), type=list[UnitReading])
    path.unlink()
    return readings


def _end_with_parent() -> None:
    """End this process when its parent does. A parent that is killed cannot tell its workers to stop."""
    parent = multiprocessing.parent_process()
    if parent:
        wait([parent.sentinel])
        os._exit(1)
