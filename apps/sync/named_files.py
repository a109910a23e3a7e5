"""Importing the files that an event names, without listing their store.

This only brings a change forward. The watcher follows it with a whole sync, which finds what no event named and checks
the bytes of a very large file that were taken on trust here.
"""

import os
import stat
from collections.abc import Set
from pathlib import Path

from apps.core.locks import lock
from apps.sources.models import Source
from apps.stores.reading.listing import Entry, file_entry
from apps.sync.reading import read_changed
from apps.sync.run import file_stamps, write_batch
from apps.sync.tracking import changed_units_of

MAX_NAMED_FILES = 100


def sync_files(source: Source, paths: Set[str]) -> dict[str, str] | None:
    """Import these files and return their stamps, or None if only a listing can tell what happened. Raises `Busy`."""
    with lock(f"sync-{source.pk}", wait=False):
        current = Source.objects.filter(pk=source.pk, machine="", offline_reason="").first()
        if not current:
            return None
        entries = _entries(current, paths)
        if entries is None:
            return None
        changes = changed_units_of(current, entries)
        if changes is None:
            return None
        for change, reading in read_changed(current, changes):
            if reading.retry:  # A file that was taken to be as it was may have gone.
                return None
            write_batch(current, [(change, reading)])
        return file_stamps(current, entries)


def _entries(source: Source, paths: Set[str]) -> list[Entry] | None:
    """List these paths, if all are plain files that the listing would give. Temporary files are passed over."""
    entries: list[Entry] = []
    real_root = source.root.resolve()
    for full_path in paths:
        path = Path(os.path.relpath(full_path, source.root)).as_posix()
        if not source.format.lists(path):
            if ".tmp" in os.path.basename(path):
                continue
            return None
        try:
            status = os.lstat(full_path)
        except OSError:
            return None
        is_plain = stat.S_ISREG(status.st_mode) and os.path.realpath(full_path) == str(real_root / path)
        if not is_plain or not path.isprintable() or len(entries) == MAX_NAMED_FILES:
            return None
        entries.append(file_entry(path, status))
    return entries
