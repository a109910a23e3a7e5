"""A long run of transactions on SQLite, which has one writer at a time. PostgreSQL needs none of this."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse

from apps.core.bulk import execute, select
from apps.core.middleware import Handler

WANTED_FOR_S = 2  # A request may do other things before it writes.
PAUSE_S = 0.11  # A waiting writer tries again every tenth of a second.
LOG_PAGES = 16_000  # 128 MB.


def ask_for_a_turn() -> None:
    """Tell an import, in whatever process, that someone is waiting to write. It learns that from a file's time."""
    if connection.vendor == "sqlite":
        with suppress(OSError):
            _wanted().touch()


def announce_writes(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            ask_for_a_turn()
        return get_response(request)

    return middleware


@contextmanager
def long_write() -> Iterator[Callable[[], None]]:
    """Yield a function to call between transactions. It gives way to other writers, and has a thread flush the log."""
    if connection.vendor != "sqlite":
        yield lambda: None
        return
    [(usual_pages,)] = select("PRAGMA wal_autocheckpoint")
    # The log starts over only after a checkpoint that no transaction overlaps, so now and then the writer makes one.
    execute(f"PRAGMA wal_autocheckpoint = {LOG_PAGES}")
    with ThreadPoolExecutor(1, "checkpoint") as thread:

        def give_way() -> None:
            thread.submit(_checkpoint, connection.settings_dict["NAME"])
            with suppress(OSError):
                if abs(time.time() - _wanted().stat().st_mtime) < WANTED_FOR_S:
                    time.sleep(PAUSE_S)

        try:
            yield give_way
        finally:
            execute(f"PRAGMA wal_autocheckpoint = {usual_pages}")


def _checkpoint(path: str) -> None:
    """If this fails, the writer's own checkpoint meets the same fault and reports it."""
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint(PASSIVE)")


def _wanted() -> Path:
    return Path(settings.DATA_DIR, "locks", "wanted")
