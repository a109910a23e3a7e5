"""Keeping every local source in step while the server runs.

File events are only hints: they do not arrive from network or container mounts, nor after a root is recreated. So each
source is also listed on a timer, and the files that changed last are polled in between. A file that an event or
a poll names is imported at once, and the listing follows soon after.
"""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

from django.db import close_old_connections, connection

from apps.core.locks import Busy, lock
from apps.lib.disk import stamp_of
from apps.purge.removal import expire_sessions
from apps.sources.models import Source
from apps.sync.file_events import FileEvents
from apps.sync.named_files import sync_files
from apps.sync.run import MAX_ACTIVE_FILES, local_sources, sync_source
from apps.usage.repricing import adopt_price_list

logger = logging.getLogger(__name__)

POLL_S = 0.2
EAGER_POLL_S, EAGER_FOR_S = 0.02, 10  # After a change, since the next is likely soon, and an event takes longer.
SOURCES_CHECK_S = 2
MIN_RESCAN_S, MAX_RESCAN_S = 2, 300
IDLE_SHARE = 0.003  # Of one core, for all timed rescans together.
BUSY_SHARE = 0.03  # For those of a source whose files are changing.
RETRY_S = 5
REREAD_FAILED_S = 300  # A file that a reader failed on may be huge, and may fail again.
RETENTION_CHECK_S = 3600


class _Stopping(Exception):
    pass


class Watcher:
    """A thread for each source, so that importing one never delays another."""

    def __init__(self, *, use_events: bool = True) -> None:
        self._stopping = threading.Event()
        self._followers: dict[int, _Follower] = {}
        self._events = FileEvents(self._hint) if use_events else None
        self._thread = threading.Thread(target=self._supervise, name="watcher", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def _hint(self, source_id: int, paths: set[str]) -> None:
        if follower := self._followers.get(source_id):
            follower.hint(paths)

    def _supervise(self) -> None:
        with _surviving("Repricing"):
            adopt_price_list()
        retention_due = time.monotonic() + RETRY_S
        while not self._stopping.is_set():
            with _surviving("Watching the sources"):
                self._follow(local_sources())
                if time.monotonic() > retention_due:
                    retention_due = time.monotonic() + RETENTION_CHECK_S
                    _expire_pushed_sessions()
            self._stopping.wait(SOURCES_CHECK_S)
        followers = list(self._followers.values())
        self._follow([])
        for follower in followers:
            follower.join(RETRY_S)
        connection.close()

    def _follow(self, sources: Sequence[Source]) -> None:
        for gone in self._followers.keys() - {source.pk for source in sources}:
            self._followers.pop(gone).stop()
        for source in sources:
            if source.pk not in self._followers:
                self._followers[source.pk] = _Follower(source)
                self._followers[source.pk].start()
            self._followers[source.pk].idle_share = IDLE_SHARE / len(sources)
        if self._events:
            self._events.watch(sources)


class _Follower(threading.Thread):
    def __init__(self, source: Source) -> None:
        super().__init__(name=f"source-{source.pk}", daemon=True)
        self.source = source
        self.idle_share = IDLE_SHARE
        self._wake = threading.Event()
        self._hinted: deque[str] = deque()
        self._stopping = False
        self._active: dict[str, str] = {}
        self._listing_s = 0.0
        self._eager_until = 0.0
        self._reread_due = 0.0

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()

    def hint(self, paths: set[str]) -> None:
        self._hinted.extend(paths)
        self._wake.set()

    def run(self) -> None:
        while not self._stopping:
            self._hinted.clear()
            pause_s: float = RETRY_S
            with _surviving(f"Syncing source {self.source.pk}"):
                pause_s = self._sync()
            with _surviving(f"Following source {self.source.pk}"), suppress(Busy):
                self._follow_files(time.monotonic() + pause_s)
        connection.close()

    def _follow_files(self, due: float) -> None:
        """Returns when it is time for a whole sync."""
        while (left := due - time.monotonic()) > 0 and not self._stopping:
            poll_s = EAGER_POLL_S if time.monotonic() < self._eager_until else POLL_S
            self._wake.wait(min(left, poll_s) if self._active else left)
            self._wake.clear()
            if not (paths := self._changed_paths()):
                continue
            self._eager_until = time.monotonic() + EAGER_FOR_S
            if (stamps := sync_files(self.source, paths)) is None:
                return
            unchanged = [each for each in self._active.items() if each[0] not in paths]
            self._active = dict([*unchanged, *stamps.items()][-MAX_ACTIVE_FILES:])
            due = min(due, time.monotonic() + max(MIN_RESCAN_S, self._listing_s / BUSY_SHARE))

    def _sync(self) -> float:
        """Returns how long the next timed rescan may wait."""
        started = time.thread_time()
        self._active = {}
        retry = time.monotonic() >= self._reread_due
        try:
            outcome = sync_source(self.source, self._check_stop, wait=False, retry=retry)
        except Busy:
            return POLL_S  # The other process may have listed the files before this change.
        except _Stopping:
            return 0
        if retry:
            self._reread_due = time.monotonic() + REREAD_FAILED_S
        self._active = outcome.active_files
        if not outcome.files_read:
            self._listing_s = time.thread_time() - started
        return min(MAX_RESCAN_S, max(MIN_RESCAN_S, self._listing_s / self.idle_share))

    def _check_stop(self, done: int, total: int) -> None:
        if self._stopping and done < total:
            raise _Stopping

    def _changed_paths(self) -> set[str]:
        hinted = {self._hinted.popleft() for _ in range(len(self._hinted))}
        polled = {path for path, stamp in self._active.items() if _stamp_now(path) != stamp}
        return polled | (hinted - self._active.keys())  # A poll may already have brought what an event tells of.


def _stamp_now(path: str) -> str | None:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None


def _expire_pushed_sessions() -> None:
    """Local sources expire theirs as they sync."""
    for source in Source.objects.exclude(machine="").exclude(retention_days=None):
        with lock(f"sync-{source.pk}"):
            expire_sessions(source)


@contextmanager
def _surviving(activity: str) -> Iterator[None]:
    """A full disk or a database restart must not end the thread."""
    try:
        yield
    except Exception:
        logger.exception("%s failed, and will be tried again", activity)
        close_old_connections()
