from typing import Any

from django.apps import AppConfig


class SyncConfig(AppConfig):
    name = "apps.sync"

    def ready(self) -> None:
        from apps.sources.writes import store_written

        store_written.connect(read_back)


def read_back(source: Any, **_: Any) -> None:
    from apps.sync.run import sync_source

    sync_source(source)
