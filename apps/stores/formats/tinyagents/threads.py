"""A thread's files exactly as they are on disk, and plans that add or drop whole lines of them."""

import codecs
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from apps.lib.errors import Conflict, Invalid
from apps.lib.writing import Change, current_bytes
from apps.stores.editing.plans import MAX_NAME_BYTES, checked_text
from apps.stores.formats.tinyagents import layout
from apps.stores.formats.tinyagents.lines import LedgerLine, Line, decode_ledger_line, decode_line
from apps.stores.reading.files import UTF16_MARKS, as_utf8
from apps.stores.reading.jsonl import Record, decode, read_objects, read_records
from apps.stores.records import Problem

T = TypeVar("T")

_LEADING_THREAD_ID = re.compile(rb'(\s*\{\s*"thread_id"\s*:\s*)"(?:[^"\\]|\\.)*"')
_decode_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class LineFile(Generic[T]):
    def __init__(self, root: Path, path: str, decoder: Callable[[bytes | str], T]) -> None:
        self.path = path
        self.data = current_bytes(root, path)
        self._is_utf16 = (self.data or b"").startswith(UTF16_MARKS)
        self._text = as_utf8(self.data or b"") if self._is_utf16 else self.data or b""
        self.records = [each for each in read_records([self._text], path, decoder) if isinstance(each, Record)]

    def bytes_of(self, record: Record[T]) -> bytes:
        start = record.origin.offset
        return self._text[start : start + (record.origin.length or 0)].removeprefix(codecs.BOM_UTF8)

    def appending(self, lines: bytes) -> Change:
        """Add lines at the end, in place of a last line that was cut off.

        tinyagents passes over such a line only while it is the last. With another after it, it refuses the thread.
        """
        self._check_editable()
        ended, newline, unended = self._text.rpartition(b"\n")
        kept = ended + newline
        if unended and not _is_cut_off(self._text, self.path):
            kept += unended + b"\n"
        return Change(self.path, self.data, kept + lines)

    def dropping(self, doomed: Sequence[Record[T]]) -> list[Change]:
        """Every other byte stays, damaged lines included. The file goes with its last record."""
        if not doomed:
            return []
        if len(doomed) == len(self.records):
            return [Change(self.path, self.data, None)]
        self._check_editable()
        numbers = {record.origin.line for record in doomed}
        *ended, last = self._text.split(b"\n")
        lines = [*(line + b"\n" for line in ended), last]
        return [Change(self.path, self.data, b"".join(line for n, line in enumerate(lines, 1) if n not in numbers))]

    def _check_editable(self) -> None:
        if self._is_utf16:
            raise Conflict(f"{self.path} is saved as UTF-16, which tinyagents cannot read. Save it as UTF-8 first.")


class Thread:
    """It may have no file yet. `field` names the id in errors."""

    def __init__(self, root: Path, thread_id: str, field: str = "thread_id") -> None:
        checked_text(field, thread_id)
        self.root, self.id, self._field = root, thread_id, field
        self.files = {path: LineFile(root, path, decode_line) for path in _paths_of(root, thread_id)}
        self.records = [each for file in self.files.values() for each in file.records if self._is_mine(each)]

    def bytes_of(self, record: Record[Line]) -> bytes:
        return self.files[record.origin.path].bytes_of(record)

    def file_to_append_to(self) -> LineFile[Line]:
        path = self.records[-1].origin.path if self.records else self._free_name()
        return self.files.get(path) or LineFile(self.root, path, decode_line)

    def ledgers(self) -> list[LineFile[LedgerLine]]:
        names = dict.fromkeys(map(layout.ledger_of, (*self.files, layout.file_names(self.id)[0])))
        paths = (path for path in names if os.path.isfile(self.root / path))
        return [LineFile(self.root, path, decode_ledger_line) for path in paths if is_ledger(self.root, path)]

    def dropping(self, doomed: Sequence[Record[Line]]) -> list[Change]:
        """Drop these lines, and the ledger entries of the ids that no line has afterwards."""
        origins = {record.origin for record in doomed}
        remaining = [each for file in self.files.values() for each in file.records if each.origin not in origins]
        orphaned = _ledger_keys(doomed) - _ledger_keys(remaining)
        changes = []
        for path, file in self.files.items():
            changes += file.dropping([record for record in doomed if record.origin.path == path])
        for ledger in self.ledgers() if doomed else ():
            if remaining:
                entries = [each for each in ledger.records if (each[0].namespace, each[0].checkpoint_id) in orphaned]
                changes += ledger.dropping(entries)
            else:
                changes.append(Change(ledger.path, ledger.data, None))
        return changes

    def _is_mine(self, record: Record[Line]) -> bool:
        return record.value.thread_id == self.id

    def _free_name(self) -> str:
        """The older style of name, which every version finds, unless it is another's on a disk that ignores case."""
        new, old = layout.file_names(self.id)
        if len(layout.ledger_of(old)) > MAX_NAME_BYTES:
            raise Invalid(self._field, "This id is too long for a file name.")
        present = {entry.path for entry in layout.list_files(self.root)}
        taken = {path.lower() for name in present for path in (name, layout.ledger_of(name))}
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


def thread_files(root: Path) -> Iterator[tuple[str, str]]:
    """Each thread file's path and id."""
    for entry in layout.list_files(root):
        if not entry.fault and (thread_id := layout.thread_in(root, entry.path)) is not None:
            yield entry.path, thread_id


def with_thread_id(line: bytes, thread_id: str) -> bytes:
    """A line with only its thread id changed."""
    encoded = msgspec.json.encode(thread_id)
    if found := _LEADING_THREAD_ID.match(line):
        return found[1] + encoded + line[found.end() :]
    return msgspec.json.encode(decode(line, _decode_members) | {"thread_id": msgspec.Raw(encoded)})


def _paths_of(root: Path, thread_id: str) -> list[str]:
    """Older name first. Content decides, so a file that was renamed by hand is found too."""
    names = dict.fromkeys(reversed(layout.file_names(thread_id)))
    paths = [name for name in names if layout.thread_in(root, name) is not None]
    if any(layout.thread_in(root, path) == thread_id for path in paths):
        return paths
    return sorted({*paths, *(path for path, found in thread_files(root) if found == thread_id)}, key=len)


def _ledger_keys(records: Iterable[Record[Line]]) -> set[tuple[tuple[str, ...], str]]:
    return {(record.value.namespace, record.value.checkpoint_id) for record in records}
