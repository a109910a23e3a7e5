"""What the tinyagents file checkpointer can do. A write only returns its plan, and changes no file."""

import time
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from apps.lib.errors import Conflict, Invalid, NotFound
from apps.stores.editing.checking import converted
from apps.stores.editing.plans import Plan
from apps.stores.editing.unmasking import unmasked
from apps.stores.formats.tinyagents import layout
from apps.stores.formats.tinyagents.history import History
from apps.stores.formats.tinyagents.lines import decode_ledger_line
from apps.stores.formats.tinyagents.native import NativeCheckpoint, encode, members_of
from apps.stores.formats.tinyagents.threads import LineFile, Thread, is_ledger, thread_ids, with_thread_id
from apps.stores.reading.values import as_count, as_object


@dataclass(frozen=True, slots=True)
class CheckpointInfo:
    """A record without its state. Its `key` is unique in the thread, which an id need not be."""

    key: str
    thread_id: str
    checkpoint_id: str
    run_id: str | None
    parent_checkpoint_id: str | None
    namespace: tuple[str, ...]
    next_nodes: list[str]
    has_interrupts: bool
    source: str
    step: int


_FROM_THE_LINE = {field.name for field in fields(CheckpointInfo)} - {"key", "has_interrupts"}


class Removal(NamedTuple):
    removed: list[CheckpointInfo]  # What will go, to be shown before the changes are made.
    kept: int


def list_threads(root: Path) -> list[str]:
    return sorted(set(thread_ids(root).values()))


def list_checkpoints(root: Path, thread_id: str) -> list[CheckpointInfo]:
    """List a thread's records in file order, passing over damaged lines."""
    return _infos(History(Thread(root, thread_id).records))


def put(root: Path, checkpoint: NativeCheckpoint) -> Plan[str]:
    """Append a checkpoint, and give its id. The agent resumes from it, so its masks get their secrets back."""
    thread = Thread(root, checkpoint.thread_id)
    earlier = thread.last(checkpoint.parent_checkpoint_id) or thread.last()
    if earlier:
        checkpoint = converted(unmasked(members_of(checkpoint), members_of(earlier)), NativeCheckpoint)
    return _append(thread, checkpoint)


def update_state(root: Path, thread_id: str, state: Any) -> Plan[str]:
    """Append a child of the main graph's latest checkpoint that has this state."""
    thread = Thread(root, thread_id)
    latest = _existing(thread, None)
    state = unmasked(state, latest.state, "state")
    edited = replace(latest, state=state, completed_tasks=[], completed_routes=UNSET, pending_writes=[], interrupts=[])
    return _append(thread, _derived(edited, "update", latest.checkpoint_id, steps=1))


def fork(root: Path, thread_id: str, target_id: str, checkpoint_id: str | None = None) -> Plan[str]:
    """Start another thread from one checkpoint of the main graph, by default its latest."""
    start = _existing(Thread(root, thread_id), checkpoint_id)
    target = Thread(root, target_id, field="native_id")
    if target.records:
        raise Conflict(f"The thread {target_id!r} already has checkpoints. Choose another id.")
    return _append(target, _derived(replace(start, thread_id=target_id), "fork", None))


def copy_thread(root: Path, thread_id: str, target_id: str, *, append: bool = False) -> Plan[int]:
    """Copy the ledger, and every line with only its thread id changed. The result is how many lines."""
    source = Thread(root, thread_id)
    target = Thread(root, target_id, field="native_id")
    if not source.records:
        raise NotFound("This thread is no longer in its store.")
    if target.records and not append:
        raise Conflict(f"The thread {target_id!r} already has checkpoints. Choose another id, or ask to append.")
    file = target.file_to_append_to()
    lines = [with_thread_id(source.bytes_of(record), target_id) for record in source.records]
    changes = [file.appending(b"\n".join(lines) + b"\n")]
    entries: list[bytes] = []
    for ledger in source.ledgers():
        entries += map(ledger.bytes_of, ledger.records)
    if entries:
        path = layout.ledger_of(file.path)
        if not is_ledger(root, path):
            raise Conflict(f"The copy's pending writes would go to {path}, which is a thread. Choose another id.")
        changes.append(LineFile(root, path, decode_ledger_line).appending(b"\n".join(entries) + b"\n"))
    return Plan(changes, len(lines))


def delete_thread(root: Path, thread_id: str) -> Plan[Removal]:
    thread = Thread(root, thread_id)
    return _remove(thread, History(thread.records), lambda info: True)


def delete_checkpoints(
    root: Path,
    thread_id: str,
    checkpoint_ids: Collection[str] | None = None,
    keys: Collection[str] | None = None,
    run_id: str | None = None,
) -> Plan[Removal]:
    """Delete the records with these ids in whatever run, or with these keys, or of this run. Children stay."""
    if [checkpoint_ids, keys, run_id].count(None) != 2:
        raise Invalid("checkpoint_ids", "Give exactly one of checkpoint_ids, keys and run_id.")
    thread = Thread(root, thread_id)
    history = History(thread.records)
    if run_id is not None:
        return _remove(thread, history, lambda info: info.run_id == run_id)
    wanted = set(keys or checkpoint_ids or ())
    if keys:
        return _remove(thread, history, lambda info: info.key in wanted)
    return _remove(thread, history, lambda info: info.checkpoint_id in wanted)


def prune(root: Path, thread_id: str, keep_last: int) -> Plan[Removal]:
    """Keep each namespace's last records, at least one, and all their ancestors. A chain is never shortened."""
    if keep_last < 0:
        raise Invalid("keep_last", "It cannot be negative.")
    thread = Thread(root, thread_id)
    history = History(thread.records)
    keys = history.keys
    kept: set[str] = set()
    seen: Counter[tuple[str, ...]] = Counter()
    for position, event in reversed(list(enumerate(history.events))):
        seen[event.line.namespace] += 1
        # Several runs of one subgraph can wait side by side, and resuming needs them all.
        caller_waits = event.caller is None or event.caller is event.caller.run.latest
        is_paused = bool(event.line.interrupts) and event is event.run.latest and caller_waits
        if is_paused or seen[event.line.namespace] <= max(1, keep_last):
            kept.add(keys[position])
        parent = history.parents[position]
        if parent is not None and keys[position] in kept:
            kept.add(keys[parent])
    return _remove(thread, history, lambda info: info.key not in kept)


def _append(thread: Thread, checkpoint: NativeCheckpoint) -> Plan[str]:
    line = encode(checkpoint)
    return Plan([thread.file_to_append_to().appending(line)], checkpoint.checkpoint_id)


def _remove(thread: Thread, history: History, is_doomed: Callable[[CheckpointInfo], bool]) -> Plan[Removal]:
    infos = _infos(history)
    doomed = list(map(is_doomed, infos))
    changes = thread.dropping(list(compress(thread.records, doomed)))
    return Plan(changes, Removal(list(compress(infos, doomed)), doomed.count(False)))


def _infos(history: History) -> list[CheckpointInfo]:
    infos = []
    for key, event in zip(history.keys, history.events, strict=True):
        copied = {name: getattr(event.line, name) for name in _FROM_THE_LINE}
        infos.append(CheckpointInfo(key, has_interrupts=bool(event.line.interrupts), **copied))
    return infos


def _existing(thread: Thread, checkpoint_id: str | None) -> NativeCheckpoint:
    found = thread.last(checkpoint_id, namespace=())
    if not found:
        missing = f"checkpoint {checkpoint_id!r}" if checkpoint_id else "checkpoints"
        raise NotFound(f"The thread {thread.id!r} has no {missing}.")
    return found


def _derived(checkpoint: NativeCheckpoint, source: str, parent_id: str | None, steps: int = 0) -> NativeCheckpoint:
    step = as_count(as_object(checkpoint.metadata).get("step")) or 0
    metadata = {"source": source, "step": step + steps}
    new_id = f"ckpt-{time.time_ns()}-1"
    return replace(checkpoint, checkpoint_id=new_id, run_id=None, parent_checkpoint_id=parent_id, metadata=metadata)
