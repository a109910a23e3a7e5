"""The `storage` folder of versions before the database: a file for each session, message and part."""

from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path
from posixpath import basename

from apps.lib.hashing import digest
from apps.stores.formats.opencode.rows import Row, as_lines, raw
from apps.stores.reading.files import read_document
from apps.stores.reading.jsonl import Damaged, decode_object
from apps.stores.reading.listing import Entry, peek, walk
from apps.stores.reading.values import as_time, dig


def holds_sessions(root: Path) -> bool:
    starts = (peek(root / entry.path, 4096) for entry in _files(root, "session", depth=1)[:20])
    return any(b'"ses_' in start and b'"time"' in start for start in starts)


def list_sessions(root: Path, without: Set[str]) -> Iterator[Entry]:
    for session in _files(root, "session", depth=1):
        if session.fault:
            yield session
        elif _id(session.path) not in without:
            yield from _list_session(root, session)


def _list_session(root: Path, session: Entry) -> list[Entry]:
    """List a session as one entry whose stamp covers all its files, after the faults among those."""
    path = f"{session.path}#{_id(session.path)}"
    entries = _files(root, f"message/{_id(session.path)}")
    for message in entries.copy():
        entries += _files(root, f"part/{_id(message.path)}")
    faults = [entry for entry in entries if entry.fault]
    for entry in faults:
        # Reading the session without one of its folders would take the steps in there for deleted.
        if not entry.path.endswith(".json"):
            return [Entry(path, "", f"in {entry.path}, {entry.fault}")]
    stamps = [(entry.path, entry.stamp) for entry in entries]
    return [*faults, Entry(path, f"{session.stamp}:{digest(repr(stamps).encode())}", modified_ns=session.modified_ns)]


def session_rows(root: Path, path: str) -> bytes | None:
    if not (root / path).is_file():
        return None
    session = _row(root, "session", path)
    rows = []
    for message in sorted(_rows(root, "message", session), key=lambda row: (row.time_created or 0, row.id)):
        rows += [message, *_rows(root, "part", message)]
    return as_lines([*rows, session])


def _files(root: Path, folder: str, depth: int = 0) -> list[Entry]:
    return sorted(walk(root, f"storage/{folder}", lambda path: path.endswith(".json"), depth))


def _id(path: str) -> str:
    return basename(path).removesuffix(".json")


def _rows(root: Path, table: str, owner: Row) -> list[Row]:
    return [_row(root, table, entry.path) for entry in _files(root, f"{table}/{owner.id}") if not entry.fault]


def _row(root: Path, table: str, path: str) -> Row:
    data = b""  # Reported as a row that cannot be read.
    created = None
    with suppress(Damaged):
        data = read_document(root / path)
        created = as_time(dig(decode_object(data), "time", "created"))
    return Row(table, _id(path), created, raw(data))
