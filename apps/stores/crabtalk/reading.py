"""A session's files as one session: its meta, its records, and the summaries that its markers name."""

from collections.abc import Iterator

from apps.stores.crabtalk import layout, memory
from apps.stores.crabtalk.entries import Shape, shape_of
from apps.stores.crabtalk.transcript import Transcript
from apps.stores.files import Files
from apps.stores.format import Unit
from apps.stores.jsonl import Damaged, Object, Record, decode_object, read_objects
from apps.stores.records import Origin, Problem, Reading, Session
from apps.stores.unreadable import reporting_unreadable
from apps.stores.values import as_count, as_text, as_time

WITHOUT_META = "The session was imported without its title and topic."
WITHOUT_STEP = "The other steps were imported."


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    logs = sorted((path for path in unit.paths if layout.is_log(path)), key=len)
    path = logs[-1] if logs else f"{layout.SESSIONS}/{unit.key}"
    items = list(_log(files, logs) if logs else _folder(files, path, unit.paths))
    reading = Reading(problems=[item for item in items if isinstance(item, Problem)])
    if not (records := [item for item in items if not isinstance(item, Problem)]):
        return reading
    first = records[0]
    has_meta = shape_of(first.value) is Shape.OTHER and layout.step_number(first.origin.path) is None
    meta = {**_names_in(unit.key), **(first.value if has_meta else {})}
    transcript = Transcript(delegated=as_text(meta.get("created_by")).startswith("delegate:"))
    for record in records:
        _add(transcript, record, files, reading.problems)
    transcript.close_run()
    reading.sessions.append(_session(unit.key, path, meta, transcript))
    return reading


def _log(files: Files, paths: list[str]) -> Iterator[Record[Object] | Problem]:
    """The last path is the one with the title. A copy or a file sync can leave the untitled one beside it."""
    *earlier, path = paths
    for other in earlier:
        yield Problem(other, None, f"it has the same session number as {path}", "Only that file was imported.")
    items = list(read_objects(files.blocks(path), path))
    yield from items or [Problem(path, None, "the file is empty", "Nothing new was imported from it.", cut_short=True)]


def _folder(files: Files, folder: str, paths: tuple[str, ...]) -> Iterator[Record[Object] | Problem]:
    if (meta := f"{folder}/{layout.META}") in paths:
        yield _document(files, meta, WITHOUT_META)
    else:
        yield Problem(meta, None, "the file is missing", WITHOUT_META)
    for path in layout.step_paths(paths):
        yield _document(files, path, WITHOUT_STEP)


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
