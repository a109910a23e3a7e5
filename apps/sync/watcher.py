"""Keeping every local source in step while the server runs."""

import logging
import threading
from typing import Self

from django.db import connection

from apps.sync.run import local_sources, sync_source

logger = logging.getLogger(__name__)

RESCAN_S = 2


class Watcher:
    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(5)

    def _run(self) -> None:
        while not self._stopping.is_set():
            for source in local_sources():
                try:
                    sync_source(source)
                except Exception:
                    logger.exception("Syncing %s failed", source.path)
            self._stopping.wait(RESCAN_S)
        connection.close()
