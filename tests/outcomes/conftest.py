import pytest

from apps.sync.run import run_jobs_after_sync, sync_source
from tests.support.stores import import_store


@pytest.fixture
def synced(db, store):
    """`synced()` reads the store, runs the jobs that follow, and returns the session `s1`."""
    sources = []

    def sync():
        if sources:
            sync_source(sources[0])
        else:
            sources.append(import_store(store, visibility="team"))
        run_jobs_after_sync()
        return sources[0].sessions.get(native_id="s1")

    return sync
