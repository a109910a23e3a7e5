"""The records that a session was read from. The archive's bytes are not masked, so everything that is shown is."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

from django.db.models import Q
from pydantic_core import from_json

from apps.lib.decoding import text_of
from apps.lib.secrets.calls import mask_call
from apps.lib.text import safe_text
from apps.sessions.content import RawSpan, decode_spans
from apps.sessions.models import Body, Session, Step
from apps.sources.archive import archived_blocks, archived_bytes
from apps.sources.models import RawFile
from apps.stores.reading.jsonl import Record, any_line, read_records

MAX_SHOWN_CHARACTERS = 64 * 1024
MAX_RECORD_BYTES = 512 * 1024  # Well beyond what is shown, so that no secret is cut before it is masked.
MAX_DOCUMENT_BYTES = 64 * 1024 * 1024  # Of a file that a pointer leads into.
MAX_STRETCH_BYTES = 4 * 1024 * 1024
MAX_RECORDS = 20
NOT_READABLE = "The record is too large or too damaged to be picked out of its file."


@dataclass(frozen=True, slots=True)
class RawRecord:
    path: str
    line: int | None
    pointer: str
    text: str
    truncated: bool


def raw_records(session: Session, steps: Sequence[Step], limit: int = MAX_SHOWN_CHARACTERS) -> list[list[RawRecord]]:
    """For each step, its records."""
    bodies = Body.objects.defer("packed_output").in_bulk([step.pk for step in steps])
    calls = [(step.name, bodies[step.pk].content.arguments) for step in steps]
    return records_at(session, [step.raw_spans for step in steps], limit, calls)


def records_at(
    session: Session,
    groups: Sequence[Sequence[RawSpan]],
    limit: int = MAX_SHOWN_CHARACTERS,
    calls: Sequence[tuple[str, Any]] = (),
) -> list[list[RawRecord]]:
    """For each group of spans, its records as indented JSON of at most `limit` characters.

    `calls` has the name and arguments of each group's step, which can tell what in its records is secret.
    """
    groups = [group[:MAX_RECORDS] for group in groups]
    spans = list(chain.from_iterable(groups))
    files = RawFile.objects.filter(source=session.source_id, pk__in={span.file_id for span in spans})
    paths = dict(files.values_list("pk", "path"))
    fetch = _fetcher([span for span in spans if span.file_id in paths])

    @lru_cache(maxsize=2)
    def read(file_id: int, offset: int, length: int) -> Any:
        return _decoded(fetch(file_id, offset, length))

    def value_at(span: RawSpan) -> Any:
        most = MAX_DOCUMENT_BYTES if span.pointer else MAX_RECORD_BYTES
        return _part_at(read(span.file_id, span.offset, min(span.length or most, most)), span.pointer)

    def record(span: RawSpan, value: Any) -> RawRecord:
        text = _indented(value)
        return RawRecord(safe_text(paths[span.file_id]), span.line, span.pointer, text[:limit], len(text) > limit)

    shown = []
    for group, (name, arguments) in zip(groups, calls or [("", None)] * len(groups), strict=True):
        archived = [span for span in group if span.file_id in paths]
        _, _, values = mask_call(name, arguments, None, list(map(value_at, archived)))
        shown.append(list(map(record, archived, values)))
    return shown


def unmasked_texts(session: Session, spans: Sequence[RawSpan]) -> list[str]:
    """The strings in some records, to tell what kind of secret they hold. They must never be shown or stored."""
    files = RawFile.objects.filter(source=session.source_id, pk__in={span.file_id for span in spans})
    archived = set(files.values_list("pk", flat=True))
    values = []
    for span in spans[:MAX_RECORDS]:
        most = MAX_DOCUMENT_BYTES if span.pointer else MAX_RECORD_BYTES
        if span.file_id in archived:
            data = archived_bytes(span.file_id, span.offset, min(span.length or most, most))
            values.append(_part_at(_decoded(data), span.pointer))
    texts = []
    while values:
        value = values.pop()
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
    return texts


def other_lines(session: Session) -> list[RawSpan]:
    """The lines of the session's own files that gave no step, such as headers, bookkeeping and damaged ones."""
    used: set[tuple[int, int]] = set()
    for packed in session.steps.values_list("spans", flat=True):
        used.update((span.file_id, span.offset) for span in decode_spans(packed) if span.line and span.length)
    own = Q(path=session.path) | Q(path__startswith=f"{session.path}/")
    files = RawFile.objects.filter(own, pk__in={file_id for file_id, _ in used}, superseded=False).order_by("path")
    lines = []
    for file in files:
        for record in read_records(archived_blocks(file.pk), file.path, any_line):
            if isinstance(record, Record) and (file.pk, record.origin.offset) not in used:
                lines.append(RawSpan(file.pk, record.origin.line, record.origin.offset, record.origin.length, ""))
    return lines


def lines_at(session: Session, spans: Sequence[RawSpan]) -> list[RawRecord]:
    return list(chain.from_iterable(records_at(session, [[span] for span in spans])))


def _fetcher(spans: Sequence[RawSpan]) -> Callable[[int, int, int], bytes]:
    """Like `archived_bytes`, but the records of a file that lie close together are fetched at once."""
    by_file = defaultdict(list)
    for span in spans:
        by_file[span.file_id].append(span)
    stretches = {}
    for file_id, own in by_file.items():
        start = min(span.offset for span in own)
        end = max(span.offset + (span.length or 0) for span in own)
        if end - start <= MAX_STRETCH_BYTES and all(span.length is not None for span in own):
            stretches[file_id] = start, archived_bytes(file_id, start, end - start)

    def fetch(file_id: int, offset: int, length: int) -> bytes:
        if file_id not in stretches:
            return archived_bytes(file_id, offset, length)
        start, data = stretches[file_id]
        return data[offset - start : offset - start + length]

    return fetch


def _decoded(data: bytes) -> Any:
    """As much JSON as the bytes hold, or else their text."""
    text = text_of(data)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        try:
            return from_json(text, allow_partial="trailing-strings")
        except ValueError:
            return text


def _part_at(value: Any, pointer: str) -> Any:
    try:
        for token in pointer.split("/")[1:]:
            key = token.replace("~1", "/").replace("~0", "~")
            value = value[int(key) if isinstance(value, list) else key]
    except (LookupError, TypeError, ValueError):
        return NOT_READABLE
    return value


def _indented(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    return text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair, and UTF-8 cannot.
