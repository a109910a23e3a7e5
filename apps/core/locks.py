"""Named locks that hold across threads and processes, and end with the process that holds them."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from filelock import FileLock, Timeout


class Busy(Exception):
    """Someone else holds the lock."""


@contextmanager
def lock(name: str, *, wait: bool = True) -> Iterator[None]:
    """Not re-entrant. Take it outside any transaction, or two holders can wait for each other."""
    held = FileLock(settings.DATA_DIR / "locks" / f"{name}.lock")
    try:
        held.acquire(blocking=wait, poll_interval=0.01)
    except Timeout:
        raise Busy(name) from None
    try:
        yield
    finally:
        held.release()
