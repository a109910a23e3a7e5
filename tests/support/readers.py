"""Running a format's reader over a folder, with no database."""

from collections import defaultdict

from apps.stores.format import Unit
from apps.stores.reading.files import Files
from apps.stores.registry import FORMATS


def read_store(kind, root):
    """The store's sessions by id, and its problems."""
    store_format, units = FORMATS[kind], defaultdict(list)
    for entry in store_format.list_files(root):
        units[store_format.unit_of(root, entry.path) or f"file:{entry.path}"].append(entry.path)
    readings = [store_format.read(Unit(key, tuple(sorted(paths))), Files(root)) for key, paths in units.items()]
    sessions = {session.native_id: session for reading in readings for session in reading.sessions}
    return sessions, [problem for reading in readings for problem in reading.problems]
