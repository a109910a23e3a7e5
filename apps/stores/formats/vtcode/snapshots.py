"""The three files that hold a session's context at one moment: history file, checkpoint and session archive."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile

import msgspec

from apps.stores.formats.vtcode import layout
from apps.stores.formats.vtcode.messages import Message, from_provider, unflatten
from apps.stores.reading.files import Files, read_document
from apps.stores.reading.jsonl import REST_IMPORTED, Damaged, Object, Record, decode_object, objects_at, read_objects
from apps.stores.reading.values import as_count, as_object, as_text, as_time
from apps.stores.records import Origin, Problem

FILE_SKIPPED = "Nothing new was imported from this file."
KEPT_MEMBERS = ("schema_version", "metadata", "started_at", "ended_at", "messages", "conversation")

_STAMP = re.compile(r"(\d{8}T\d{6})\d*Z")
_NAMED_BY_SESSION = re.compile(r"/turn_[^/]+_\d+\.json$")


@dataclass(slots=True, eq=False)
class Snapshot:
    session_id: str
    at: int | None
    metadata: Object
    origin: Origin
    messages: list[Message] = field(default_factory=list)
    lost: int = 0  # Lines that could not be read.
    started_at: int | None = None

    @property
    def is_history(self) -> bool:
        return layout.is_snapshot(self.origin.path)


def read_snapshot(files: Files, path: str, problems: list[Problem]) -> Snapshot | None:
    if layout.is_snapshot(path):
        return _read_history(files, path, problems)
    return _read_checkpoint_or_archive(files, path, problems)


def _read_history(files: Files, path: str, problems: list[Problem]) -> Snapshot | None:
    first, *rest = list(read_objects(files.blocks(path), path)) or [Problem(path, None, "it is empty", "", True)]
    if isinstance(first, Problem):
        problems.append(msgspec.structs.replace(first, consequence=FILE_SKIPPED))
        return None
    metadata = layout.metadata_in(first.value)
    if not metadata:
        problems.append(Problem(path, first.origin.line, "the first line does not name a session", FILE_SKIPPED))
        return None
    lines = []
    damage = []
    for record in rest:
        if isinstance(record, Problem):
            damage.append(record)
        elif isinstance(record.value.get("role"), str) and isinstance(record.value.get("content"), str):
            lines.append(record)
        else:
            damage.append(Problem(path, record.origin.line, "the message lacks a role or its content", REST_IMPORTED))
    count = as_count(metadata.get("message_count"))
    if not damage and count is not None and count != len(lines):
        cause = f"its first line promises {count:,} messages and it holds {len(lines):,}"
        problems.append(Problem(path, first.origin.line, cause, "Those were imported.", count > len(lines)))
    problems += damage
    at = written_order(metadata, path)[0] or None
    lost = max(len(damage), (count or 0) - len(lines))
    return Snapshot(metadata["session_id"], at, metadata, first.origin, _messages(lines), lost)


def _read_checkpoint_or_archive(files: Files, path: str, problems: list[Problem]) -> Snapshot | None:
    """Read one of the two JSON documents. The copies of source files in a checkpoint are not kept."""
    data = files.extract(path, lambda: _extract(files, path, problems))
    if data is None:
        return None
    document = decode_object(data)
    metadata = as_object(document.get("metadata"))
    snapshot = Snapshot(as_text(metadata.get("session_id")), None, metadata, Origin(path, pointer="/metadata"))
    member = "messages" if layout.is_archive(path) else "conversation"
    snapshot.messages = [from_provider(*record) for record in objects_at(document, member, Origin(path))]
    snapshot.started_at = as_time(document.get("started_at"), 1000)
    if layout.is_archive(path):
        snapshot.session_id = layout.session_in(files.root, path)
        snapshot.at = as_time(document.get("ended_at"), 1000)
        return snapshot
    if layout.is_recovery(path):
        return snapshot
    snapshot.at = as_time(metadata.get("created_at"), 1000)
    if not _precedes_its_turn(document, path):
        for message in takewhile(lambda each: each.role != "user", reversed(snapshot.messages)):
            message.turn_ended_at = snapshot.at
    elif prompt := as_text(metadata.get("prompt_text")):
        origin = Origin(path, pointer="/metadata/prompt_text")
        snapshot.messages.append(Message("user", prompt, origin, at=snapshot.at, is_unsent=True))
    return snapshot


def _precedes_its_turn(checkpoint: Object, path: str) -> bool:
    """Whether a checkpoint was written before its prompt was sent. Up to 0.147 one was written as a turn ended."""
    metadata = as_object(checkpoint.get("metadata"))
    is_newer = (as_count(checkpoint.get("schema_version")) or 0) >= 3 or bool(_NAMED_BY_SESSION.search(path))
    return is_newer and metadata.get("prompt_message_index") is None and not metadata.get("turn_diagnostics")


def written_order(metadata: Object, path: str) -> tuple[int, float]:
    """Return a history file's time in ms, and the part of a millisecond that follows."""
    fraction = re.search(r"\.[0-9]{3}([0-9]+)", as_text(metadata.get("written_at")))
    at = as_time(metadata.get("written_at"), 1000) or time_in_name(path)
    return at or 0, float(f"0.{fraction[1]}") if fraction else 0


def time_in_name(name: str) -> int | None:
    """Read the last time in a file name or a session id."""
    try:
        stamp = _STAMP.findall(name)[-1]
        return int(datetime.strptime(stamp, "%Y%m%dT%H%M%S").replace(tzinfo=UTC).timestamp()) * 1000
    except (IndexError, ValueError):
        return None


def _messages(lines: list[Record[Object]]) -> list[Message]:
    gemini_roles = any(line["role"] == "model" for line, _ in lines)
    messages = []
    for line, origin in lines:
        for message in unflatten(line, origin, gemini_roles=gemini_roles):
            message.turn = as_count(line.get("turn"))
            messages.append(message)
    return messages


def _extract(files: Files, path: str, problems: list[Problem]) -> bytes | None:
    place = layout.real_path(files.root, path)
    if not place:
        return None
    data = None
    try:
        data = read_document(place)
        document = decode_object(data)
    except FileNotFoundError:
        return None
    except OSError as error:
        problems.append(Problem(path, None, f"it cannot be read ({error.strerror})", FILE_SKIPPED))
        return None
    except Damaged as damage:
        cut_short = data is not None and not data.rstrip().endswith(b"}")
        problems.append(Problem(path, damage.line, str(damage), FILE_SKIPPED, cut_short))
        return None
    return msgspec.json.encode({key: document[key] for key in KEPT_MEMBERS if key in document})
