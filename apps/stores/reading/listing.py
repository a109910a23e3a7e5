"""Listing a store's files without opening them, and peeking into some to recognise the store."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from apps.lib.decoding import as_utf8
from apps.lib.disk import open_regular, stamp_of
from apps.stores.reading.files import Files, read_document
from apps.stores.reading.jsonl import Damaged, Object, decode_object

PEEK_BYTES = 256 * 1024
LINK_DEPTH = 2
LEADS_OUT = "it is a link that leads out of the store"

Wanted = Callable[[str], object]  # Given a relative path.


class Entry(NamedTuple):
    """A file as the listing gives it."""

    path: str  # Relative to the root. "FILE#PART" names a part of a file, such as one session's rows.
    stamp: str  # Differs whenever the content may. It is only ever compared, so a format may make its own.
    fault: str = ""  # Why this file or folder cannot be read.
    modified_ns: int = 0  # This and the size are 0 where they are not known.
    size: int = 0
    file_stamp: str = ""  # From `stamp_of`, if the path is a whole file in the store, which can then be polled.


def file_entry(path: str, status: os.stat_result) -> Entry:
    stamp = stamp_of(status)
    return Entry(path, stamp, "", status.st_mtime_ns, status.st_size, stamp)


def walk(root: Path, folder: str, wanted: Wanted, depth: int = 12, *, outside: bool = False) -> Iterator[Entry]:
    """Yield the wanted files up to `depth` folders below `folder`.

    Links are followed only to files inside the store, so a loop cannot trap the walk.
    """
    prefix = f"{folder}/" if folder else ""
    try:
        with os.scandir(f"{root}/{folder}") as scan:
            children = list(scan)
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        yield Entry(folder, "", f"the folder cannot be read ({error.strerror})")
        return
    for child in children:
        path = prefix + child.name
        printable = path.encode(errors="replace").decode()
        if printable != path:
            yield Entry(printable, "", "the name is not valid UTF-8")
        elif child.is_dir(follow_symlinks=False):
            if depth:
                yield from walk(root, path, wanted, depth - 1, outside=outside)
        elif wanted(path) and (entry := _entry(root, path, child)):
            yield entry
        elif depth and not outside and _leads_out(root, child):
            # It matters only if what it leads to looks like part of the store. Nothing there is opened.
            beyond = walk(root, path, wanted, min(depth - 1, LINK_DEPTH), outside=True)
            if any(wanted(each.path) for each in beyond):
                yield Entry(path, "", LEADS_OUT)


def _leads_out(root: Path, child: os.DirEntry[str]) -> bool:
    return child.is_symlink() and not Path(os.path.realpath(child)).is_relative_to(os.path.realpath(root))


def _entry(root: Path, path: str, child: os.DirEntry[str]) -> Entry | None:
    try:
        if _leads_out(root, child):
            return Entry(path, "", LEADS_OUT)
        status = os.stat(child.path)  # On Windows, `child.stat()` has no inode, and its size may be old.
    except FileNotFoundError:
        return None
    except OSError as error:
        return Entry(path, "", f"it cannot be read ({error.strerror})")
    if not stat.S_ISREG(status.st_mode):
        return Entry(path, "", "it is not a plain file")
    return file_entry(path, status)


def subfolders(folder: Path) -> list[str]:
    """Return the names of a folder's folders, sorted and without links."""
    try:
        with os.scandir(folder) as scan:
            return sorted(child.name for child in scan if child.is_dir(follow_symlinks=False))
    except OSError:
        return []


def holds_any(folder: Path, *names: str) -> bool:
    return any(os.path.exists(folder / name) for name in names)


def above(folder: Path, name: str, levels: int = 5) -> Path | None:
    """Return the parent of the nearest folder called `name`, looking at `folder` and up to `levels` above it."""
    places = [folder, *folder.parents[:levels]]
    return next((place.parent for place in places if place.name == name), None)


def first_files(folder: Path, wanted: Wanted, depth: int = 0, count: int = 20) -> Iterator[Path]:
    """Yield the first few wanted files that can be read, by which to recognise a store."""
    for entry in islice(walk(folder, "", wanted, depth), count):
        if not entry.fault:
            yield folder / entry.path


def peek(path: Path, size: int = PEEK_BYTES) -> bytes:
    """Return the start of a file as UTF-8 without a byte-order mark; empty if it cannot be read."""
    try:
        with open_regular(path) as file:
            return as_utf8(file.read(size))
    except OSError:
        return b""


def peek_object(path: Path) -> Object | None:
    """Decode a whole JSON file to see what it is; None if it cannot be read."""
    try:
        return decode_object(read_document(path))
    except (Damaged, OSError):
        return None


def stream(path: Path) -> Iterator[bytes]:
    """Yield a file's blocks, for when its first record may be longer than a peek; none if it cannot be read."""
    with suppress(OSError):
        yield from Files(path.parent).blocks(path.name)
