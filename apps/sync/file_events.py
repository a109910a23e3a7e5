"""File events from the operating system, as hints that a source has changed."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import watchfiles

from apps.sources.models import Source

logger = logging.getLogger(__name__)


class WatchedFolder(NamedTuple):
    path: str
    inode: int  # It changes when the folder is recreated, which ends its events.
    source_id: int


class FileEvents:
    def __init__(self, on_change: Callable[[int, set[str]], None]) -> None:
        """`on_change` is told a source's id and the full paths that changed."""
        self._on_change = on_change
        self._folders: set[WatchedFolder] = set()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, sources: Sequence[Source]) -> None:
        """Watch these sources from now on, and no others."""
        folders = set(_session_folders(sources))
        if folders == self._folders:
            return
        self._stop.set()
        if self._thread:
            self._thread.join()
        self._stop.clear()
        self._folders = folders
        if folders:
            self._thread = threading.Thread(target=self._run, name="events", daemon=True)
            self._thread.start()

    def _run(self) -> None:
        try:
            for changes in watchfiles.watch(
                *{folder.path for folder in self._folders},
                watch_filter=None,
                debounce=50,
                step=40,
                stop_event=self._stop,
                force_polling=False,
                ignore_permission_denied=True,
            ):
                for folder in self._folders:
                    paths = {path for _, path in changes if path.startswith(folder.path)}
                    if paths:
                        self._on_change(folder.source_id, paths)
        except (OSError, RuntimeError) as error:
            logger.warning("File events are not available, so changes are found by rescanning: %s", error)


def _session_folders(sources: Sequence[Source]) -> Iterator[WatchedFolder]:
    """The folders that hold sessions. Configs change seldom, so the timed rescan serves for them."""
    for source in sources:
        if not source.format.has_sessions:
            continue
        for name in source.format.folders or [""]:
            folder = source.root / name
            with suppress(OSError):
                yield WatchedFolder(str(folder), folder.stat().st_ino, source.pk)
