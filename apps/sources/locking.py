"""Holding several sources still at once."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from apps.core.locks import lock


@contextmanager
def sync_locks(source_ids: Iterable[int]) -> Iterator[None]:
    """Hold these sources' sync locks. They are taken in order, so that two holders cannot wait for each other."""
    with ExitStack() as locks:
        for source_id in sorted(set(source_ids)):
            locks.enter_context(lock(f"sync-{source_id}"))
        yield
