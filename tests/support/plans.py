"""Driving a format without the database."""

from collections import defaultdict

from hypothesis import strategies as st

from apps.lib.writing import apply
from apps.stores.editing.plans import remove_empty_folders
from apps.stores.format import SHARED, Unit
from apps.stores.reading.files import Files

_PIECES = [
    "\n",
    "\r\n",
    "\n---\n",
    "---",
    '"',
    "'",
    "\\",
    "\\n",
    "/",
    "..",
    ": ",
    " #",
    "\nrole: user",
    "é",
    "名",
    "🐢",
]
awkward_text = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=6).map("".join)


def carry_out(root, plan):
    apply(root, plan.changes)
    remove_empty_folders(root, plan.emptied)
    return plan.result


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def read_store(store_format, root):
    """The sessions by id, and the problems as (file name, cause)."""
    units = defaultdict(list)
    for entry in sorted(store_format.list_files(root)):
        units[store_format.unit_of(root, entry.path) or entry.path].append(entry.path)
    readings = [
        store_format.read(Unit(key, tuple(paths)), Files(root)) for key, paths in units.items() if key != SHARED
    ]
    sessions = {session.native_id: session for reading in readings for session in reading.sessions}
    return sessions, [(each.path.rpartition("/")[2], each.cause) for reading in readings for each in reading.problems]
