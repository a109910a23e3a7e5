"""A unit's files as sessions: a thread's checkpoints, with the pending writes from its ledger."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw

from apps.lib.hashing import digest
from apps.stores.format import Unit
from apps.stores.formats.tinyagents import layout
from apps.stores.formats.tinyagents.earlier import Earlier
from apps.stores.formats.tinyagents.given_keys import keep_given_keys
from apps.stores.formats.tinyagents.history import History
from apps.stores.formats.tinyagents.lines import Line, WriteKey, decode_ledger_line, decode_line, writes_by_checkpoint
from apps.stores.formats.tinyagents.transcript import Transcript
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Record, read_records
from apps.stores.reading.resuming import Tail
from apps.stores.reading.unreadable import reporting_unreadable
from apps.stores.records import Checkpoint, Problem, Reading, Session

Writes = dict[WriteKey, list[Any]]


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    vanished = [path for path in unit.vanished if path in files.archive]
    ledgers = [path for path in (*unit.present, *vanished) if _is_ledger(path, files)]
    paths = [path for path in unit.present if path not in ledgers] or [path for path in vanished if path not in ledgers]
    tail, problems = Tail(unit, files, Earlier()), list[Problem]()
    tail.require(len(paths) == 1)
    if not paths:
        return Reading()
    threads = _threads(paths, tail, problems)
    tail.require(list(threads) == [tail.state.thread_id] and all(problem.cut_short for problem in problems))
    entries = [each for path in ledgers for each in read_records(files.blocks(path), path, decode_ledger_line)]
    problems += [entry for entry in entries if isinstance(entry, Problem)]
    writes = writes_by_checkpoint(entry.value for entry in entries if isinstance(entry, Record))
    tail.require(_earlier_writes(writes, tail.state) == tail.state.writes)
    if len(threads) == len(paths) == 1:
        return _read_thread(threads.popitem()[1], writes, tail, problems)
    readings = (_read_thread(records, writes, Tail(unit, files, Earlier()), []) for records in threads.values())
    return Reading([reading.sessions[0] for reading in readings], problems)


def _threads(paths: list[str], tail: Tail[Earlier], problems: list[Problem]) -> dict[str, list[Record[Line]]]:
    threads: dict[str, list[Record[Line]]] = {}
    # Of a thread's two possible names, the one with fewer escapes is the older.
    for path in sorted(paths, key=len):
        blocks, offset, line = tail.lines(path)
        for record in read_records(blocks, path, decode_line, offset, line):
            if isinstance(record, Problem):
                problems.append(record)
            else:
                threads.setdefault(record.value.thread_id, []).append(record)
    return threads


def _earlier_writes(writes: Writes, earlier: Earlier) -> int:
    return digest(msgspec.json.encode([each for each in writes.items() if each[0][1] in earlier.parents]))


def _is_ledger(path: str, files: Files) -> bool:
    """A thread called `x.writes` has the name of the ledger of `x`, so the content decides."""
    return path.endswith(layout.LEDGER) and layout.first_thread(Files(files.root, files.archive).blocks(path)) is None


def _read_thread(records: list[Record[Line]], writes: Writes, tail: Tail[Earlier], problems: list[Problem]) -> Reading:
    history = History(records, tail.state if tail.resumed else None)
    transcript = Transcript(history, tail)
    has_lost_lines = keep_given_keys(transcript, history, records, tail.files)
    first, path = records[0].value, records[-1].origin.path
    last = history.main.latest.line if history.main.latest else records[-1].value
    was_copy = tail.state.is_copy if tail.resumed else first.source == "fork"
    is_copy = was_copy or any(event.is_repeat for event in history.events)
    session = Session(
        native_id=first.thread_id,
        path=path,
        precedence=f"{is_copy:d} {_first_seen(tail.files, path):020}",
        facts={"Status": _status(last)},
        steps=transcript.steps,
        requests=transcript.requests,
        checkpoints=list(_checkpoints(history, writes)),
    )
    if has_lost_lines or not transcript.start:
        return tail.reading(session, problems, None, tail.state)
    start, mark = transcript.start
    earlier = history.pass_to(start)
    earlier.thread_id, earlier.is_copy = first.thread_id, earlier.is_copy or was_copy
    earlier.has_usage, earlier.totals = transcript.usage_until(start)
    earlier.writes = _earlier_writes(writes, earlier)
    return tail.reading(session, problems, mark, earlier)


def _first_seen(files: Files, path: str) -> int:
    """The file's time when it was first read. Nothing in a copied thread tells it from its original."""
    note = f"{path}#first-seen"

    def modified_at() -> bytes | None:
        if note not in files.archive:
            with suppress(OSError):
                return b"%d" % (files.root / path).stat().st_mtime_ns
        return None

    return int(files.extract(note, modified_at) or 0)


def _status(line: Line) -> str:
    if line.error is not None:
        return "failed"
    return "waiting" if line.interrupts else "unfinished" if line.next_nodes else "finished"


def _checkpoints(history: History, writes: Writes) -> Iterator[Checkpoint]:
    for position, (key, event) in enumerate(zip(history.keys, history.events, strict=True)):
        line = event.line
        yield Checkpoint(
            key=key,
            checkpoint_id=line.checkpoint_id,
            parent_id=line.parent_checkpoint_id,
            parent_key=history.parent_key(position),
            run_id=line.run_id,
            namespace=list(line.namespace),
            source=line.source,
            step=line.step,
            next_nodes=line.next_nodes,
            completed_tasks=line.completed_tasks,
            interrupts=line.interrupts,
            pending_writes=writes.get((line.namespace, line.checkpoint_id), line.pending_writes),
            metadata=line.metadata,
            state=bytes(line.state).decode(errors="replace").encode(),
            origin=event.origin,
        )
        line.state = Raw()  # Lets go of the line's bytes, so that a long thread is not held twice.
