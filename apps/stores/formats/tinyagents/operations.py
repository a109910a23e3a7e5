"""What the tinyagents file checkpointer can do. A write only returns its plan, and changes no file."""

import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from apps.lib.errors import Conflict, Invalid, NotFound
from apps.stores.editing.plans import Plan
from apps.stores.formats.tinyagents import layout
from apps.stores.formats.tinyagents.history import History
from apps.stores.formats.tinyagents.lines import Line, decode_ledger_line
from apps.stores.formats.tinyagents.native import NativeCheckpoint, encode
from apps.stores.formats.tinyagents.threads import LineFile, Thread, is_ledger, thread_files, with_thread_id
from apps.stores.reading.jsonl import Record, decode
from apps.stores.reading.values import as_count, as_object

NEW_STORE_FOLDERS: tuple[str, ...] = ()  # Any empty folder will do.

_decode_native = msgspec.json.Decoder(NativeCheckpoint).decode


class CheckpointInfo(msgspec.Struct, frozen=True):
    key: str  # As in the imported session. Unlike the id, it is unique.
    thread_id: str
    checkpoint_id: str
    run_id: str | None
    parent_checkpoint_id: str | None
    namespace: tuple[str, ...]
    next_nodes: list[str]
    has_interrupts: bool
    source: str
    step: int


class Removal(NamedTuple):
    removed: list[CheckpointInfo]  # What will go, to be shown before the changes are made.
    kept: int


def list_threads(root: Path) -> list[str]:
    return sorted({thread_id for _, thread_id in thread_files(root)})


def list_checkpoints(root: Path, thread_id: str) -> list[CheckpointInfo]:
    """In file order, passing over damaged lines."""
    return _infos(History(Thread(root, thread_id).records))


def get(
    root: Path, thread_id: str, checkpoint_id: str | None = None, namespace: Sequence[str] | None = None
) -> NativeCheckpoint | None:
    """The last record with this id and in this namespace, where they are given."""
    thread = Thread(root, thread_id)
    for record in reversed(thread.records):
        line = record.value
        if checkpoint_id in (None, line.checkpoint_id) and (namespace is None or tuple(namespace) == line.namespace):
            return decode(thread.bytes_of(record), _decode_native)
    return None


def put(root: Path, checkpoint: NativeCheckpoint) -> Plan[str]:
    """Append a checkpoint. The result is its id."""
    line = encode(checkpoint)
    return Plan([Thread(root, checkpoint.thread_id).file_to_append_to().appending(line)], checkpoint.checkpoint_id)


def update_state(root: Path, thread_id: str, state: Any) -> Plan[str]:
    """Append a child of the main graph's latest checkpoint that has this state."""
    latest = _existing(root, thread_id, None)
    edited = replace(
        latest, state=state, completed_tasks=[], completed_routes=msgspec.UNSET, pending_writes=[], interrupts=[]
    )
    return put(root, _derived(edited, "update", latest.checkpoint_id, steps=1))


def fork(root: Path, thread_id: str, target_id: str, checkpoint_id: str | None = None) -> Plan[str]:
    """Start another thread from one checkpoint of the main graph, by default its latest."""
    return put(root, _derived(replace(_existing(root, thread_id, checkpoint_id), thread_id=target_id), "fork", None))


def copy_thread(root: Path, thread_id: str, target_id: str, *, append: bool = False) -> Plan[int]:
    """Copy the ledger, and every line with only its thread id changed. The result is how many lines."""
    source, target = Thread(root, thread_id), Thread(root, target_id, field="native_id")
    if not source.records:
        return Plan([], 0)
    if target.records and not append:
        raise Conflict(f"The thread {target_id!r} already has checkpoints. Choose another id, or ask to append.")
    file = target.file_to_append_to()
    changes = [file.appending(b"".join(with_thread_id(source.bytes_of(r), target_id) + b"\n" for r in source.records))]
    if entries := b"".join(ledger.bytes_of(each) + b"\n" for ledger in source.ledgers() for each in ledger.records):
        path = layout.ledger_of(file.path)
        if not is_ledger(root, path):
            raise Conflict(f"The copy's pending writes would go to {path}, which is a thread. Choose another id.")
        changes.append(LineFile(root, path, decode_ledger_line).appending(entries))
    return Plan(changes, len(source.records))


def delete_thread(root: Path, thread_id: str) -> Plan[Removal]:
    return _remove(Thread(root, thread_id), lambda _: True)


def delete_checkpoints(root: Path, thread_id: str, checkpoint_ids: Collection[str]) -> Plan[Removal]:
    """Every record with one of these ids, in whatever run. Children keep their dangling parent."""
    wanted = set(checkpoint_ids)
    return _remove(Thread(root, thread_id), lambda info: info.checkpoint_id in wanted)


def delete_by_key(root: Path, thread_id: str, keys: Collection[str]) -> Plan[Removal]:
    """Exactly these records, even where another run used their ids."""
    wanted = set(keys)
    return _remove(Thread(root, thread_id), lambda info: info.key in wanted)


def delete_by_run(root: Path, thread_id: str, run_id: str) -> Plan[Removal]:
    return _remove(Thread(root, thread_id), lambda info: info.run_id == run_id)


def prune(root: Path, thread_id: str, keep_last: int) -> Plan[Removal]:
    """Keep each namespace's last records, at least one, and all their ancestors. A chain is never shortened."""
    if keep_last < 0:
        raise Invalid("keep_last", "It cannot be negative.")
    thread = Thread(root, thread_id)
    history = History(thread.records)
    kept = _newest(thread.records, max(1, keep_last)) | _paused_subgraphs(history)
    for position in reversed(range(len(thread.records))):
        if position in kept and (parent := history.parents[position]) is not None:
            kept.add(parent)
    keys = history.keys
    kept_keys = {keys[position] for position in kept}
    return _remove(thread, lambda info: info.key not in kept_keys, history)


def _newest(records: Sequence[Record[Line]], count: int) -> set[int]:
    by_namespace: dict[tuple[str, ...], list[int]] = {}
    for position, record in enumerate(records):
        by_namespace.setdefault(record.value.namespace, []).append(position)
    return {position for positions in by_namespace.values() for position in positions[-count:]}


def _paused_subgraphs(history: History) -> set[int]:
    """Several runs of one subgraph can wait side by side, and resuming needs them all."""
    return {
        position
        for position, event in enumerate(history.events)
        if event.line.interrupts
        and event is event.run.latest
        and (event.caller is None or event.caller is event.caller.run.latest)
    }


def _remove(
    thread: Thread, is_doomed: Callable[[CheckpointInfo], bool], history: History | None = None
) -> Plan[Removal]:
    infos = _infos(history or History(thread.records))
    doomed = [(record, info) for record, info in zip(thread.records, infos, strict=True) if is_doomed(info)]
    changes = thread.dropping([record for record, _ in doomed])
    return Plan(changes, Removal([info for _, info in doomed], len(infos) - len(doomed)))


def _infos(history: History) -> list[CheckpointInfo]:
    copied = [name for name in CheckpointInfo.__struct_fields__ if name not in ("key", "has_interrupts")]
    return [
        CheckpointInfo(key, has_interrupts=bool(event.line.interrupts), **{n: getattr(event.line, n) for n in copied})
        for key, event in zip(history.keys, history.events, strict=True)
    ]


def _existing(root: Path, thread_id: str, checkpoint_id: str | None) -> NativeCheckpoint:
    if found := get(root, thread_id, checkpoint_id, namespace=()):
        return found
    raise NotFound(f"The thread {thread_id!r} has no checkpoint{f' {checkpoint_id!r}' if checkpoint_id else 's'}.")


def _derived(checkpoint: NativeCheckpoint, source: str, parent_id: str | None, steps: int = 0) -> NativeCheckpoint:
    metadata = {"source": source, "step": (as_count(as_object(checkpoint.metadata).get("step")) or 0) + steps}
    new_id = f"ckpt-{time.time_ns()}-1"
    return replace(checkpoint, checkpoint_id=new_id, run_id=None, parent_checkpoint_id=parent_id, metadata=metadata)
