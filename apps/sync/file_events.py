"""File events from the operating system, as hints that a source has changed."""

import logging
import os
import threading
from collections.abc import Callable, Sequence

import watchfiles

from apps.sources.models import Source

logger = logging.getLogger(__name__)

Folders = frozenset[tuple[str, int, int]]
"""Each watched folder's path, inode and source. The inode changes when a folder is recreated, which ends its events."""


class FileEvents:
    def __init__(self, on_change: Callable[[int, set[str]], None]) -> None:
        """`on_change` is told a source's id and the full paths that changed."""
        self._on_change = on_change
        self._folders: Folders = frozenset()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, sources: Sequence[Source]) -> None:
        """Watch these sources from now on, and no others."""
        folders = frozenset(folder for source in sources for folder in _folders_of(source))
        if folders == self._folders:
            return
        self._stop.set()
        if self._thread:
            self._thread.join()
        self._folders, self._stop, self._thread = folders, threading.Event(), None
        if folders:
            self._thread = threading.Thread(target=self._run, args=[folders, self._stop], name="events", daemon=True)
            self._thread.start()

    def _run(self, folders: Folders, stop: threading.Event) -> None:
        paths = {path for path, _, _ in folders}
        try:
            for changes in watchfiles.watch(
                *paths,
                watch_filter=None,
                debounce=50,
                step=40,
                stop_event=stop,
                force_polling=False,
                ignore_permission_denied=True,
            ):
                for path, _, source_id in folders:
                    if named := {changed for _, changed in changes if changed.startswith(path)}:
                        self._on_change(source_id, named)
        except (OSError, RuntimeError) as error:
            logger.warning("File events are not available, so changes are found by rescanning: %s", error)


def _folders_of(source: Source) -> list[tuple[str, int, int]]:
    """Only where sessions are. Configs change seldom, so the timed rescan serves for them."""
    folders = []
    for name in (source.format.folders or ("",)) if source.format.has_sessions else ():
        try:
            folders.append((str(source.root / name), os.stat(source.root / name).st_ino, source.pk))
        except OSError:
            continue
    return folders
