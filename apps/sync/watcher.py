"""Keeping every local source in step while the server runs.

File events are only hints: they do not arrive from network or container mounts, nor after a root is recreated. So each
source is also listed on a timer, and the files that changed last are polled in between. A file that an event or
a poll names is imported at once, and the listing follows soon after.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from django.db import connection

from apps.core.locks import Busy
from apps.jobs.runner import Stopped, surviving
from apps.lib.disk import stamp_of
from apps.sources.models import Source
from apps.sync.file_events import FileEvents
from apps.sync.named_files import sync_files
from apps.sync.run import MAX_ACTIVE_FILES, local_sources, sync_source

POLL_S = 0.2
SOURCES_CHECK_S = 2
MIN_RESCAN_S = 2
MAX_RESCAN_S = 300
IDLE_SHARE = 0.003  # Of one core, for all timed rescans together.
BUSY_SHARE = 0.03  # For those of a source whose files are changing.
RETRY_S = 5
REREAD_FAILED_S = 300  # A file that a reader failed on may be huge, and may fail again.


class Watcher:
    """Follows the local sources, each in a thread of its own, so that importing one never delays another."""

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
        while not self._stopping.is_set():
            with surviving("Watching the sources"):
                self._follow(local_sources())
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
    """Syncs one source, imports the files that change until the next sync is due, and starts over."""

    def __init__(self, source: Source) -> None:
        super().__init__(name=f"source-{source.pk}", daemon=True)
        self.source = source
        self.idle_share = IDLE_SHARE
        self._wake = threading.Event()
        self._hinted: deque[str] = deque()
        self._stopping = False
        self._active: dict[str, str] = {}
        self._listing_s = 0.0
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
            with surviving(f"Syncing source {self.source.pk}"):
                pause_s = self._sync()
            with surviving(f"Following source {self.source.pk}"), suppress(Busy):
                self._follow_files(time.monotonic() + pause_s)
        connection.close()

    def _follow_files(self, sync_due: float) -> None:
        """Import files as they change, until it is time for a whole sync."""
        while time.monotonic() < sync_due and not self._stopping:
            self._wake.wait(POLL_S if self._active else sync_due - time.monotonic())
            self._wake.clear()
            paths = self._changed_paths()
            if not paths:
                continue
            stamps = sync_files(self.source, paths)
            if stamps is None:
                return
            unchanged = {path: stamp for path, stamp in self._active.items() if path not in paths}
            oldest_first = list((unchanged | stamps).items())
            self._active = dict(oldest_first[-MAX_ACTIVE_FILES:])
            rescan_s = max(MIN_RESCAN_S, self._listing_s / BUSY_SHARE)
            sync_due = min(sync_due, time.monotonic() + rescan_s)

    def _sync(self) -> float:
        """Sync the whole source, and return how long the next timed rescan may wait."""
        started = time.thread_time()
        self._active = {}
        retry = time.monotonic() >= self._reread_due
        try:
            result = sync_source(self.source, self._check_stop, wait=False, retry=retry)
        except Busy:
            return POLL_S  # The other process may have listed the files before this change.
        except Stopped:
            return 0
        if retry:
            self._reread_due = time.monotonic() + REREAD_FAILED_S
        self._active = result.active_files
        if not result.files_read:
            self._listing_s = time.thread_time() - started
        return min(MAX_RESCAN_S, max(MIN_RESCAN_S, self._listing_s / self.idle_share))

    def _check_stop(self, done: int, total: int) -> None:
        if self._stopping and done < total:
            raise Stopped

    def _changed_paths(self) -> set[str]:
        changed = {path for path, stamp in self._active.items() if _stamp_now(path) != stamp}
        while self._hinted:
            path = self._hinted.popleft()
            if path not in self._active:  # A poll may already have brought what an event tells of.
                changed.add(path)
        return changed


def _stamp_now(path: str) -> str | None:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None
