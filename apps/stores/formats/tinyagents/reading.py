"""Reading a unit's files as sessions: a thread's checkpoints, with the pending writes from its ledger."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Raw

from apps.stores.format import Unit
from apps.stores.formats.tinyagents import layout
from apps.stores.formats.tinyagents.given_keys import keep_given_keys
from apps.stores.formats.tinyagents.history import History
from apps.stores.formats.tinyagents.lines import Line, WriteKey, decode_ledger_line, decode_line, writes_by_checkpoint
from apps.stores.formats.tinyagents.transcript import Transcript
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Record, readable_records
from apps.stores.records import Checkpoint, Problem, Reading, Session

Writes = dict[WriteKey, list[Any]]


def read(unit: Unit, files: Files) -> Reading:
    vanished = [path for path in unit.vanished if path in files.archive]
    ledgers = [path for path in (*unit.present, *vanished) if _is_ledger(path, files)]
    paths = [path for path in unit.present if path not in ledgers] or [path for path in vanished if path not in ledgers]
    if not paths:
        return Reading()
    problems: list[Problem] = []
    threads = defaultdict(list)
    for path in sorted(paths, key=len):  # Of a thread's two possible names, the one with fewer escapes is the older.
        for record in readable_records(files.blocks(path), path, problems, decode_line):
            threads[record.value.thread_id].append(record)
    entries = []
    for path in ledgers:
        entries += [entry for entry, _ in readable_records(files.blocks(path), path, problems, decode_ledger_line)]
    writes = writes_by_checkpoint(entries)
    return Reading([_session(records, writes, files) for records in threads.values()], problems)


def _is_ledger(path: str, files: Files) -> bool:
    """Whether a file is a ledger. A thread called `x.writes` has the name of `x`'s, so the content decides."""
    return path.endswith(layout.LEDGER) and layout.first_thread(Files(files.root, files.archive).blocks(path)) is None


def _session(records: list[Record[Line]], writes: Writes, files: Files) -> Session:
    history = History(records)
    transcript = Transcript(history)
    keep_given_keys(transcript, history, records, files)
    first = history.events[0].line
    last = history.main.latest or history.events[-1]
    path = records[-1].origin.path
    is_copy = first.source == "fork" or any(event.is_repeat for event in history.events)
    return Session(
        native_id=first.thread_id,
        path=path,
        precedence=f"{is_copy:d} {_first_seen(files, path):020}",
        facts={"Status": _status(last.line)},
        steps=transcript.steps,
        requests=transcript.requests,
        checkpoints=list(_checkpoints(history, writes)),
    )


def _first_seen(files: Files, path: str) -> int:
    """Return the file's time when it was first read. Nothing else tells a copied thread from its original."""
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
    if line.interrupts:
        return "waiting"
    return "unfinished" if line.next_nodes else "finished"


def _checkpoints(history: History, writes: Writes) -> Iterator[Checkpoint]:
    for key, event, parent in zip(history.keys, history.events, history.parents, strict=True):
        line = event.line
        yield Checkpoint(
            key=key,
            checkpoint_id=line.checkpoint_id,
            parent_id=line.parent_checkpoint_id,
            parent_key=None if parent is None else history.keys[parent],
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
