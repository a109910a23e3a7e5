"""A session's files as one session: its meta, its records, and the summaries that its markers name."""

from collections.abc import Iterator

from apps.stores.format import Unit
from apps.stores.formats.crabtalk import layout, memory
from apps.stores.formats.crabtalk.entries import Shape, shape_of
from apps.stores.formats.crabtalk.transcript import Earlier, Transcript
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, Object, Record, decode_object, read_objects
from apps.stores.reading.resuming import Tail
from apps.stores.reading.unreadable import reporting_unreadable
from apps.stores.reading.values import as_count, as_text, as_time
from apps.stores.records import NOT_READ, Origin, Problem, Reading, Session

WITHOUT_META = "The session was imported without its title and topic."
WITHOUT_STEP = "The other steps were imported."


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    logs = sorted((path for path in unit.paths if layout.is_log(path)), key=len)
    path = logs[-1] if logs else f"{layout.SESSIONS}/{unit.key}"
    tail = Tail(unit, files, Earlier())
    items = list(_log(tail, logs) if logs else _folder(tail, path, unit.paths))
    problems = [item for item in items if isinstance(item, Problem)]
    records = [item for item in items if not isinstance(item, Problem)]
    if not records:
        tail.require_whole()
        return Reading(problems=problems)
    meta = tail.state.meta if logs and tail.resumed else _take_meta(records, unit.key)
    tail.require(records and tail.resumed and records[0].origin.path == tail.resumed.path)
    delegated = as_text(meta.get("created_by")).startswith("delegate:")
    tail.require(delegated == tail.state.delegated)
    transcript = Transcript(tail, delegated=delegated)
    for record in records:
        transcript.mark_if_between_runs(record.origin)
        _add(transcript, record, files, problems)
    mark, is_in_run = transcript.finish()
    earlier = Earlier(meta if logs else {}, delegated, is_in_run)
    return tail.reading(_session(unit.key, path, meta, transcript), problems, mark, earlier)


def _take_meta(records: list[Record[Object]], native_id: str) -> Object:
    value, origin = records[0]
    has_meta = shape_of(value) is Shape.OTHER and layout.step_number(origin.path) is None
    return _names_in(native_id) | (records.pop(0).value if has_meta else {})


def _log(tail: Tail[Earlier], paths: list[str]) -> Iterator[Record[Object] | Problem]:
    """The last path is the one with the title. A copy or a file sync can leave the untitled one beside it."""
    *earlier, path = paths
    for other in earlier:
        yield Problem(other, None, f"it has the same session number as {path}", "Only that file was imported.")
    blocks, offset, line = tail.lines(path)
    items = list(read_objects(blocks, path, offset, line))
    yield from items or [Problem(path, None, "the file is empty", NOT_READ, cut_short=True)]


def _folder(tail: Tail[Earlier], folder: str, paths: tuple[str, ...]) -> Iterator[Record[Object] | Problem]:
    if (meta := f"{folder}/{layout.META}") in paths:
        yield _document(tail.files, meta, WITHOUT_META)
    else:
        yield Problem(meta, None, "the file is missing", WITHOUT_META)
    for path in tail.paths(layout.step_paths(paths), besides=meta):
        yield _document(tail.files, path, WITHOUT_STEP)


def _document(files: Files, path: str, consequence: str) -> Record[Object] | Problem:
    try:
        if not (data := files.read(path)).strip():
            return Problem(path, None, "the file is empty", consequence)
        return Record(decode_object(data), Origin(path))
    except Damaged as damage:
        return Problem(path, damage.line, str(damage), consequence)


def _add(transcript: Transcript, record: Record[Object], files: Files, problems: list[Problem]) -> None:
    value, origin = record
    match shape_of(value):
        case Shape.MARKER:
            transcript.add_marker(value, origin, _summary(record, files, problems))
        case Shape.EVENT:
            transcript.add_event(value, origin)
        case Shape.MESSAGE if isinstance(message := value.get("message", value), dict):
            transcript.add_message(message, origin, guest=as_text(value.get("agent")))
        case Shape.MESSAGE:
            problems.append(Problem(origin.path, origin.line, "`message` is not a JSON object", WITHOUT_STEP))


def _summary(marker: Record[Object], files: Files, problems: list[Problem]) -> str | None:
    """The agent can delete a summary. One that was imported before then stays."""
    if "archive_name" not in marker.value:
        return as_text(marker.value["compact"])
    name, found, reason = as_text(marker.value["archive_name"]), None, ""
    try:
        found = memory.summary_named(files.root, name)
    except Damaged as damage:
        reason = str(damage)
    if (summary := files.extract(f"{memory.FILE}#{name!r}", lambda: found)) is not None:
        return summary.decode(errors="replace")
    cause = f"the summary {name!r} is unavailable, because {reason}"
    problems.append(Problem(marker.origin.path, marker.origin.line, cause, "The compaction is shown without it."))
    return None


def _names_in(native_id: str) -> Object:
    parts = native_id.rsplit("_", 2)
    return {"agent": parts[0], "created_by": parts[1]} if len(parts) == 3 else {}


def _session(native_id: str, path: str, meta: Object, transcript: Transcript) -> Session:
    topic, uptime_s = as_text(meta.get("topic")), as_count(meta.get("uptime_secs"))
    facts = {"Started by": as_text(meta.get("created_by")), "Running time": uptime_s and f"{uptime_s:,} s"}
    return Session(
        native_id=native_id,
        path=path,
        title=as_text(meta.get("title")) or topic or None,
        agent=as_text(meta.get("agent")),
        folder=topic,
        # Up to 0.0.21 this is really the time of the last write. The events widen it to the true start.
        started_at=as_time(meta.get("created_at")),
        ended_at=as_time(meta.get("updated_at")) or as_time(meta.get("created_at")),
        facts={label: value for label, value in facts.items() if value},
        steps=transcript.steps,
        requests=transcript.requests,
    )
