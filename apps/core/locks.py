"""Named locks that hold across threads and processes, and end with the process that holds them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from filelock import FileLock, Timeout

from apps.lib.hashing import digest


class Busy(Exception):
    """Someone else holds the lock."""


def lock(name: str, *, wait: bool = True) -> AbstractContextManager[None]:
    """Not re-entrant. Take it outside any transaction, or two holders can wait for each other."""
    return _file_lock(name, wait) if connection.vendor == "sqlite" else _advisory_lock(name, wait)


@contextmanager
def _file_lock(name: str, wait: bool) -> Iterator[None]:
    held = FileLock(settings.DATA_DIR / "locks" / f"{name}.lock")
    try:
        held.acquire(blocking=wait, poll_interval=0.01)
    except Timeout:
        raise Busy(name) from None
    try:
        yield
    finally:
        held.release()


@contextmanager
def _advisory_lock(name: str, wait: bool) -> Iterator[None]:
    """Processes that share a PostgreSQL database may share no disk."""
    key = [digest(name.encode())]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)", key)
        if cursor.fetchone()[0] is False:
            raise Busy(name)
    try:
        yield
    finally:
        # A lost connection has released it already.
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s)", key)
