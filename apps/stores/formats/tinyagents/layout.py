"""A flat folder with a file per thread and, beside it, the thread's ledger."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from apps.stores.formats.tinyagents.lines import decode_line
from apps.stores.reading.jsonl import Record, read_records
from apps.stores.reading.listing import Entry, first_files, peek, stream, walk

THREAD = ".jsonl"
LEDGER = ".writes.jsonl"
FILES_TRIED = 30
LINES_TRIED = 20
HEAD_BYTES = 32 * 1024

_ESCAPED = re.compile(rb"[^a-z0-9._-]")
_ESCAPED_BEFORE_2_1 = re.compile(rb"[^A-Za-z0-9._-]")


def find_root(folder: Path) -> Path | None:
    for path in first_files(folder, lists, count=FILES_TRIED):
        if b'"checkpoint_id"' in peek(path, HEAD_BYTES) and thread_in(folder, path.name) is not None:
            return folder
    return None


def list_files(root: Path) -> Iterator[Entry]:
    return walk(root, "", lists, depth=0)


def lists(path: str) -> bool:
    return path.endswith(THREAD) and "/" not in path


def unit_of(root: Path, path: str) -> str | None:
    thread_id = thread_in(root, path)
    if thread_id is None and path.endswith(LEDGER):
        name = path.removesuffix(LEDGER)
        thread_id = thread_in(root, name + THREAD) or unquote(name)
    # A prefix keeps the ids "" and "*" apart from the unit keys that have a meaning of their own.
    return None if thread_id is None else f"thread:{thread_id}"


def thread_in(root: Path, path: str) -> str | None:
    """Read the id on a file's first readable checkpoint. It is trusted over the file's name."""
    return first_thread(stream(root / path))


def first_thread(blocks: Iterable[bytes]) -> str | None:
    records = islice(read_records(blocks, "", decode_line), LINES_TRIED)
    return next((record.value.thread_id for record in records if isinstance(record, Record)), None)


def file_names(thread_id: str) -> tuple[str, str]:
    """Return the name that 2.1.1 gives a thread's file, and the older one, which every version finds."""
    return _file_name(thread_id, _ESCAPED), _file_name(thread_id, _ESCAPED_BEFORE_2_1)


def _file_name(thread_id: str, escaped: re.Pattern[bytes]) -> str:
    return escaped.sub(lambda match: b"%%%02X" % ord(match[0]), thread_id.encode()).decode() + THREAD


def ledger_of(path: str) -> str:
    return path.removesuffix(THREAD) + LEDGER
