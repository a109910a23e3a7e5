"""A thread's files exactly as they are on disk, and plans that add or drop whole lines of them."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from apps.lib.decoding import as_utf8, is_utf16, without_mark
from apps.lib.errors import Conflict, Invalid
from apps.lib.writing import Change, current_bytes
from apps.stores.editing.checking import MAX_NAME_BYTES, checked_text
from apps.stores.formats.tinyagents import layout
from apps.stores.formats.tinyagents.lines import LedgerLine, Line, decode_ledger_line, decode_line
from apps.stores.formats.tinyagents.native import NativeCheckpoint
from apps.stores.reading.jsonl import Record, decode, read_objects, read_records
from apps.stores.records import Problem

T = TypeVar("T")

_LEADING_THREAD_ID = re.compile(rb'(\s*\{\s*"thread_id"\s*:\s*)"(?:[^"\\]|\\.)*"')
_decode_native = msgspec.json.Decoder(NativeCheckpoint).decode
_decode_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class LineFile(Generic[T]):
    def __init__(self, root: Path, path: str, decoder: Callable[[bytes | str], T]) -> None:
        self.path = path
        self.data = current_bytes(root, path)
        self._text = self.data or b""
        self._is_utf16 = is_utf16(self._text)
        if self._is_utf16:
            self._text = as_utf8(self._text)
        self.records = [each for each in read_records([self._text], path, decoder) if isinstance(each, Record)]

    def bytes_of(self, record: Record[T]) -> bytes:
        start = record.origin.offset
        return without_mark(self._text[start : start + (record.origin.length or 0)])

    def appending(self, lines: bytes) -> Change:
        """Add lines at the end, in place of a last line that was cut off.

        tinyagents passes over such a line only while it is the last. With another after it, it refuses the thread.
        """
        self._check_editable()
        ended, newline, unended = self._text.rpartition(b"\n")
        kept = ended + newline
        if unended and not _is_cut_off(self._text, self.path):
            kept += unended + b"\n"
        elif self.records and (last := self.records[-1].origin).offset >= len(kept):  # It shares the cut line.
            kept = self._text[: last.offset + (last.length or 0)] + b"\n"
        return Change(self.path, self.data, kept + lines)

    def dropping(self, doomed: Sequence[Record[T]]) -> list[Change]:
        """Drop these records. Every other byte stays, damaged lines included, but the file goes with its last one."""
        if not doomed:
            return []
        if len(doomed) == len(self.records):
            return [Change(self.path, self.data, None)]
        self._check_editable()
        kept = bytearray()
        start = 0
        for origin in sorted((record.origin for record in doomed), key=lambda origin: origin.offset):
            kept += self._text[start : origin.offset]
            start = origin.offset + (origin.length or 0)
            is_alone = not kept or kept.endswith(b"\n")  # Else its line has a record that stays.
            if is_alone and self._text.startswith(b"\n", start):
                start += 1
        return [Change(self.path, self.data, bytes(kept) + self._text[start:])]

    def _check_editable(self) -> None:
        if self._is_utf16:
            raise Conflict(f"{self.path} is saved as UTF-16, which tinyagents cannot read. Save it as UTF-8 first.")


class Thread:
    """A thread's records, of which there may be none yet. `field` names the id in errors."""

    def __init__(self, root: Path, thread_id: str, field: str = "thread_id") -> None:
        self.root = root
        self.id = checked_text(field, thread_id)
        self._field = field
        self.files = {path: LineFile(root, path, decode_line) for path in _paths_of(root, thread_id)}
        self._all_records = [record for file in self.files.values() for record in file.records]
        self.records = [record for record in self._all_records if record.value.thread_id == thread_id]

    def last(self, checkpoint_id: str | None = None, namespace: Sequence[str] | None = None) -> NativeCheckpoint | None:
        """Find the last record with this id and in this namespace, where they are given."""
        for record in reversed(self.records):
            in_namespace = namespace is None or tuple(namespace) == record.value.namespace
            if in_namespace and checkpoint_id in (None, record.value.checkpoint_id):
                return decode(self.bytes_of(record), _decode_native)
        return None

    def bytes_of(self, record: Record[Line]) -> bytes:
        return self.files[record.origin.path].bytes_of(record)

    def file_to_append_to(self) -> LineFile[Line]:
        path = self.records[-1].origin.path if self.records else self._free_name()
        return self.files.get(path) or LineFile(self.root, path, decode_line)

    def ledgers(self) -> list[LineFile[LedgerLine]]:
        names = dict.fromkeys(map(layout.ledger_of, (*self.files, layout.file_names(self.id)[0])))
        paths = [path for path in names if os.path.isfile(self.root / path) and is_ledger(self.root, path)]
        return [LineFile(self.root, path, decode_ledger_line) for path in paths]

    def dropping(self, doomed: Sequence[Record[Line]]) -> list[Change]:
        """Drop these lines, and the ledger entries of the ids that no line has afterwards."""
        if not doomed:
            return []
        origins = {record.origin for record in doomed}
        remaining = [record for record in self._all_records if record.origin not in origins]
        orphaned = set(map(_ledger_key, doomed)) - set(map(_ledger_key, remaining))
        changes = []
        for path, file in self.files.items():
            changes += file.dropping([record for record in doomed if record.origin.path == path])
        for ledger in self.ledgers():
            if remaining:
                changes += ledger.dropping([entry for entry in ledger.records if _ledger_key(entry) in orphaned])
            else:
                changes.append(Change(ledger.path, ledger.data, None))
        return changes

    def _free_name(self) -> str:
        """Choose a file name: the older style, which every version finds, unless it is taken in either case."""
        new, old = layout.file_names(self.id)
        if len(layout.ledger_of(old)) > MAX_NAME_BYTES:
            raise Invalid(self._field, "This id is too long for a file name.")
        present = {entry.path for entry in layout.list_files(self.root)}
        taken = {name.lower() for name in (*present, *map(layout.ledger_of, present))}
        for name in (new, old):
            if name in present and layout.thread_in(self.root, name) is None and not name.endswith(layout.LEDGER):
                return name
        for name in (old, new):
            if name.lower() not in taken and len(layout.ledger_of(name)) <= MAX_NAME_BYTES:
                return name
        raise Conflict(f"{old} is the name of another thread's file. Choose another id.")


def _is_cut_off(text: bytes, path: str) -> bool:
    return any(isinstance(each, Problem) and each.cut_short for each in read_objects([text], path))


def is_ledger(root: Path, path: str) -> bool:
    return layout.thread_in(root, path) is None


def thread_ids(root: Path) -> dict[str, str]:
    """Map each thread file's path to its thread's id."""
    found = {entry.path: layout.thread_in(root, entry.path) for entry in layout.list_files(root) if not entry.fault}
    return {path: thread_id for path, thread_id in found.items() if thread_id is not None}


def with_thread_id(line: bytes, thread_id: str) -> bytes:
    """Change a line's thread id, and nothing else."""
    encoded = msgspec.json.encode(thread_id)
    found = _LEADING_THREAD_ID.match(line)
    if found:
        return found[1] + encoded + line[found.end() :]
    return msgspec.json.encode(decode(line, _decode_members) | {"thread_id": msgspec.Raw(encoded)})


def _paths_of(root: Path, thread_id: str) -> list[str]:
    """List a thread's files, the older name first. Content decides, so a file renamed by hand is found too."""
    names = dict.fromkeys(reversed(layout.file_names(thread_id)))
    paths = [name for name in names if layout.thread_in(root, name) is not None]
    if any(layout.thread_in(root, path) == thread_id for path in paths):
        return paths
    renamed = [path for path, found in thread_ids(root).items() if found == thread_id]
    return sorted({*paths, *renamed}, key=len)


def _ledger_key(record: Record[Any]) -> tuple[tuple[str, ...], str]:
    return record.value.namespace, record.value.checkpoint_id
