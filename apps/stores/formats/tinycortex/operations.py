"""The operations of tinycortex's episodic store."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from apps.lib.errors import Conflict, Invalid
from apps.lib.writing import Change, current_bytes
from apps.stores.editing.checking import MAX_NAME_BYTES, checked_integer, checked_name, checked_text
from apps.stores.editing.plans import Plan
from apps.stores.formats.tinycortex import layout
from apps.stores.formats.tinycortex.turns import Dialect, Turn, decode_turn, encode_turn
from apps.stores.reading.jsonl import Damaged

MAX_SEQ = 2**32 - 1


class StoredTurn(NamedTuple):
    path: str
    turn: Turn
    dialect: Dialect


def session_entries(root: Path, session_id: str) -> list[Turn]:
    """Read a session's turns, under the folder names of both dialects. Bodies lose their trailing white space."""
    turns = {}
    for folder in _folders(root, session_id):
        for stored in _turns(root, session_id, layout.turn_paths(root, folder)):
            turns[stored.path] = replace(stored.turn, content=stored.turn.content.rstrip())
    return [turns[path] for path in layout.in_order(turns)]


def record_turns(root: Path, session_id: str, turns: Sequence[Turn]) -> Plan[list[Turn]]:
    """Number, stamp and add turns, in the folder and dialect of the newest one, where the agent will look."""
    newest = newest_turn(root, session_id)
    if newest:
        folder = layout.folder_of(newest.path)
        dialect = newest.dialect
    else:
        checked_name("native_id", layout.folder_name(session_id, Dialect.JSON))
        folder = _folders(root, session_id)[0]
        dialect = Dialect.JSON
    first = max(map(layout.number_of, layout.turn_paths(root, folder)), default=-1) + 1
    if first + len(turns) - 1 > MAX_SEQ:
        raise Conflict(f"{folder} has no turn numbers left.")
    plan: Plan[list[Turn]] = Plan([], [])
    for seq, given in enumerate(turns, first):
        at = time.time_ns() // 1_000_000 if given.timestamp_ms is None else given.timestamp_ms
        turn = replace(given, session_id=session_id, seq=seq, timestamp_ms=at)
        _check(turn, dialect)
        plan.changes.append(Change(f"{folder}/{seq:06}.md", None, encode_turn(turn, dialect)))
        plan.result.append(turn)
    return plan


def newest_turn(root: Path, session_id: str) -> StoredTurn | None:
    last_of_each: list[StoredTurn] = []
    for folder in _folders(root, session_id):
        last_of_each += islice(_turns(root, session_id, reversed(layout.turn_paths(root, folder))), 1)
    return max(last_of_each, key=lambda stored: stored.turn.timestamp_ms or 0, default=None)


def _folders(root: Path, session_id: str) -> list[str]:
    """List the folders that a session may be in, the JSON dialect's first. A name too long to exist is left out."""
    checked_text("native_id", session_id, required=True)
    names = dict.fromkeys(layout.folder_name(session_id, dialect) for dialect in (Dialect.JSON, Dialect.PLAIN))
    parent = layout.sessions_folder(root)
    return [f"{parent}/{name}".lstrip("/") for name in names if len(name.encode()) <= MAX_NAME_BYTES]


def _turns(root: Path, session_id: str, paths: Iterable[str]) -> Iterator[StoredTurn]:
    """Read the session's turns among these files. Ids that sanitise alike share a plain folder."""
    for path in paths:
        with suppress(Damaged):
            turn, dialect = decode_turn(current_bytes(root, path) or b"")
            if layout.session_of(turn, path) == session_id:
                yield StoredTurn(path, turn, dialect)


def _check(turn: Turn, dialect: Dialect) -> None:
    checked_text("role", turn.role, required=True)
    checked_text("content", turn.content)
    checked_integer("timestamp_ms", turn.timestamp_ms, -(2**63), 2**63 - 1)
    checked_integer("cost_microdollars", turn.cost_microdollars, 0, 2**64 - 1)
    for field, value in (("lesson", turn.lesson), ("tool_calls_json", turn.tool_calls_json)):
        if value is not None:
            checked_text(field, value)
    for field, value in (("role", turn.role), ("native_id", turn.session_id)):
        if dialect is Dialect.PLAIN and ("\n" in value or value.startswith('"')):
            raise Invalid(field, "In this session's plain dialect it cannot hold a newline or start with a quote.")
