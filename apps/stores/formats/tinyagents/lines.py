"""The two kinds of line: a checkpoint, and an entry of the pending-write ledger."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Raw, Struct

from apps.stores.reading.values import as_count, as_text, dig

SOURCES = ("input", "loop", "update", "fork")
REPLACED_WRITES = (-1, -2, -3)  # The idx of a resume value, an error and an interrupt.

WriteKey = tuple[tuple[str, ...], str]


class Line(Struct):
    """One checkpoint. The state stays undecoded, since every line repeats nearly all of it."""

    thread_id: str
    checkpoint_id: str
    state: Raw
    next_nodes: list[str]
    run_id: str | None = None
    parent_checkpoint_id: str | None = None
    namespace: tuple[str, ...] = ()
    completed_tasks: list[str] = []
    pending_writes: list[Any] = []
    interrupts: list[Any] = []
    metadata: Any = None

    @property
    def source(self) -> str:
        source = as_text(dig(self.metadata, "source"))
        return source if source in SOURCES else "loop"

    @property
    def step(self) -> int:
        return as_count(dig(self.metadata, "step")) or 0

    @property
    def error(self) -> Any:
        return dig(self.metadata, "error")


class LedgerLine(Struct):
    checkpoint_id: str
    write: dict[str, Any]
    namespace: tuple[str, ...] = ()


decode_line = msgspec.json.Decoder(Line).decode
decode_ledger_line = msgspec.json.Decoder(LedgerLine).decode


def parents_of(lines: Iterable[Line]) -> list[int | None]:
    """Return each line's parent by position: the nearest earlier line with that id, so a repeat makes no loop."""
    latest: dict[str | None, int] = {}
    parents = []
    for position, line in enumerate(lines):
        parents.append(latest.get(line.parent_checkpoint_id))
        latest[line.checkpoint_id] = position
    return parents


def writes_by_checkpoint(entries: Iterable[LedgerLine]) -> dict[WriteKey, list[Any]]:
    writes: dict[WriteKey, dict[str, Any]] = {}
    for entry in entries:
        known = writes.setdefault((entry.namespace, entry.checkpoint_id), {})
        key = f"{entry.write.get('task_id')} {entry.write.get('idx')}"
        if key not in known or entry.write.get("idx") in REPLACED_WRITES:
            known[key] = entry.write
    return {key: list(known.values()) for key, known in writes.items()}
