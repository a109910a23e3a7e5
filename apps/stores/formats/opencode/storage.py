"""The `storage` folder of versions before the database: a file for each session, message and part."""

from collections.abc import Iterator, Set
from itertools import islice
from pathlib import Path

from apps.lib.hashing import digest
from apps.stores.formats.opencode.rows import Row, as_lines, raw
from apps.stores.reading.files import read_document
from apps.stores.reading.jsonl import Damaged, decode_object
from apps.stores.reading.listing import Entry, peek, walk
from apps.stores.reading.values import as_object, as_time


def holds_sessions(root: Path) -> bool:
    starts = (peek(root / entry.path, 4096) for entry in islice(_files(root, "session", depth=1), 20))
    return any(b'"ses_' in start and b'"time"' in start for start in starts)


def list_sessions(root: Path, without: Set[str]) -> Iterator[Entry]:
    for session in _files(root, "session", depth=1):
        if session.fault:
            yield session
        elif _id(session) not in without:
            messages = list(_files(root, f"message/{_id(session)}"))
            entries = [*messages, *(part for message in messages for part in _files(root, f"part/{_id(message)}"))]
            path, faults = f"{session.path}#{_id(session)}", [entry for entry in entries if entry.fault]
            # Reading the session without one of its folders would take the steps in there for deleted.
            if folder := next((entry for entry in faults if not entry.path.endswith(".json")), None):
                yield Entry(path, "", f"in {folder.path}, {folder.fault}")
            else:
                yield from faults
                stamps = [(entry.path, entry.stamp) for entry in entries]
                yield Entry(path, f"{session.stamp}:{digest(repr(stamps).encode())}", modified_ns=session.modified_ns)


def session_rows(root: Path, path: str) -> bytes | None:
    if not (root / path).is_file():
        return None
    session, rows = _row(root, "session", Entry(path, "")), []
    messages = [_row(root, "message", entry) for entry in _files(root, f"message/{session.id}") if not entry.fault]
    for message in sorted(messages, key=lambda row: (row.time_created or 0, row.id)):
        parts = (_row(root, "part", entry) for entry in _files(root, f"part/{message.id}") if not entry.fault)
        rows += [message, *parts]
    return as_lines([*rows, session])


def _files(root: Path, folder: str, depth: int = 0) -> list[Entry]:
    return sorted(walk(root, f"storage/{folder}", lambda path: path.endswith(".json"), depth))


def _id(entry: Entry) -> str:
    return entry.path.rpartition("/")[2].removesuffix(".json")


def _row(root: Path, table: str, entry: Entry) -> Row:
    data = b""  # Reported as a row that cannot be read.
    try:
        data = read_document(root / entry.path)
        created = as_time(as_object(decode_object(data).get("time")).get("created"))
    except Damaged:
        created = None
    return Row(table, _id(entry), created, raw(data))
