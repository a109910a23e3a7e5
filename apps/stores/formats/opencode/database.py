"""Taking one session's rows out of OpenCode's database, which also holds credentials and is never copied whole."""

import errno
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from apps.lib.hashing import digest
from apps.stores.formats.opencode.rows import Row, as_lines, raw
from apps.stores.reading.listing import Entry, peek

SETTLED_NS = 2_000_000_000  # A commit shows in the files' stats a moment before a query can see it.
UNSUPPORTED = "its sessions are from OpenCode 2, a version that is not supported yet"

_TABLES = {"session", "message", "part"}
_SESSION_FIELDS = {
    "parent_id": "parentID",
    "title": "title",
    "directory": "directory",
    "version": "version",
    "agent": "agent",
    "revert": "revert",
}
_MESSAGES = "SELECT id, time_created, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = """
    SELECT message.id, part.id, part.time_created, CAST(part.data AS BLOB)
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
_listings: dict[Path, tuple[object, list[Entry]]] = {}


def is_opencode(path: Path) -> bool:
    if not peek(path, 16).startswith(b"SQLite format 3"):
        return False
    try:
        with _snapshot(path) as connection:
            tables = _tables(connection)
    except sqlite3.Error:
        return True  # The listing will say what is wrong with it.
    return tables >= _TABLES or "session_v2" in tables


def list_sessions(root: Path, name: str) -> list[Entry]:
    path = root / name
    stats = [_stats(path), _stats(root / f"{name}-wal")]
    known_stats, entries = _listings.get(path, (None, []))
    if stats == known_stats:
        return entries
    try:
        with _snapshot(path) as connection:
            entries = list(_entries(connection, name))
    except sqlite3.Error as error:
        return [*entries, Entry(name, "", f"the database cannot be read ({error})")]
    is_settled = all(time.time_ns() - modified > SETTLED_NS for modified, _, _ in stats)
    _listings[path] = (stats if is_settled else None, entries)
    return entries


def session_rows(path: Path, session_id: str) -> bytes | None:
    if not path.is_file():
        return None
    try:
        with _snapshot(path) as connection:
            return as_lines(_rows(connection, session_id)) or None
    except sqlite3.Error as error:
        raise OSError(errno.EIO, str(error), str(path)) from None


@contextmanager
def _snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """Open one read-only transaction. On a read-only disk SQLite cannot make side files; with no log it needs none."""
    uri = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as probe:
            _tables(probe)
    except sqlite3.OperationalError as error:
        _, log_size, _ = _stats(Path(f"{path}-wal"))
        if error.sqlite_errorname.startswith("SQLITE_BUSY") or log_size:
            raise
        uri += "&immutable=1"
    with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.row_factory = sqlite3.Row
        connection.execute("BEGIN")
        yield connection


def _stats(path: Path) -> tuple[int, int, int]:
    """Return a file's time, size and inode. An empty log, which opening the database can create, counts as none."""
    try:
        status = path.stat()
    except OSError:
        return 0, 0, 0
    return (status.st_mtime_ns, status.st_size, status.st_ino) if status.st_size else (0, 0, 0)


def _tables(connection: sqlite3.Connection) -> set[str]:
    return {row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _session_columns(connection: sqlite3.Connection) -> str:
    present = {row["name"] for row in connection.execute("PRAGMA table_info(session)")}
    return ", ".join(["id", "time_created", "time_updated", *(name for name in _SESSION_FIELDS if name in present)])


def _entries(connection: sqlite3.Connection, name: str) -> Iterator[Entry]:
    tables = _tables(connection)
    if "session_v2" in tables and connection.execute("SELECT 1 FROM session_v2 LIMIT 1").fetchone():
        yield Entry(f"{name}#session_v2", "", UNSUPPORTED)
    if not tables >= _TABLES:
        return
    changes = defaultdict(list)
    for table in ("message", "part"):
        query = f"SELECT session_id, count(*), max(time_updated), total(time_updated) FROM {table} GROUP BY session_id"
        for session_id, *figures in connection.execute(query):
            changes[session_id].append(figures)
    for row in connection.execute(f"SELECT {_session_columns(connection)} FROM session"):
        state = repr((*row, changes[row["id"]])).encode()
        modified_ns = row["time_updated"] * 1_000_000 if isinstance(row["time_updated"], int) else 0
        yield Entry(f"{name}#{row['id']}", f"{row['time_updated']}:{digest(state)}", modified_ns=modified_ns)


def _rows(connection: sqlite3.Connection, session_id: str) -> Iterator[Row]:
    session = connection.execute(f"SELECT {_session_columns(connection)} FROM session WHERE id = ?", [session_id])
    found = dict(session.fetchone() or {})
    if not found:
        return
    parts = defaultdict(list)
    for message_id, part_id, created, data in connection.execute(_PARTS, [session_id]):
        parts[message_id].append(Row("part", part_id, created, raw(data)))
    for message_id, created, data in connection.execute(_MESSAGES, [session_id]):
        yield Row("message", message_id, created, raw(data))
        yield from parts.pop(message_id, ())
    fields = {field: found.get(column) for column, field in _SESSION_FIELDS.items()}
    yield Row("session", session_id, found["time_created"], fields)
