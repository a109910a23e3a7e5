"""Reading a session's files as one session: its meta, its records, and the summaries that its markers name."""

from collections.abc import Iterator, Sequence

from apps.lib.decoding import text_of
from apps.stores.format import Unit
from apps.stores.formats.crabtalk import layout, memory
from apps.stores.formats.crabtalk.entries import Shape, shape_of
from apps.stores.formats.crabtalk.transcript import Transcript
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, Object, Record, decode_object
from apps.stores.reading.values import as_count, as_text, as_time, filled
from apps.stores.records import NOT_READ, Origin, Problem, Reading, Session

WITHOUT_META = "The session was imported without its title and topic."
WITHOUT_STEP = "The other steps were imported."


def read(unit: Unit, files: Files) -> Reading:
    problems: list[Problem] = []
    if logs := sorted(filter(layout.is_log, unit.paths), key=len):
        path = logs[-1]
        records = _read_log(logs, files, problems)
    else:
        path = f"{layout.SESSIONS}/{unit.key}"
        records = list(_read_folder(path, unit.paths, files, problems))
    if not records:
        return Reading(problems=problems)
    meta = _names_in(unit.key)
    first, origin = records[0]
    if shape_of(first) is Shape.OTHER and layout.step_number(origin.path) is None:
        meta |= first
    transcript = Transcript(delegated=as_text(meta.get("created_by")).startswith("delegate:"))
    for record in records:
        _add(transcript, record, files, problems)
    transcript.close_run()
    return Reading([_session(unit.key, path, meta, transcript)], problems)


def _read_log(paths: list[str], files: Files, problems: list[Problem]) -> list[Record[Object]]:
    """Read the last path, which has the title in its name. A file sync can leave the untitled one beside it."""
    *earlier, path = paths
    for other in earlier:
        cause = f"it has the same session number as {path}"
        problems.append(Problem(other, None, cause, "Only that file was imported."))
    records = list(files.objects(path, problems))
    if not records and all(problem.path != path for problem in problems):
        problems.append(Problem(path, None, "the file is empty", NOT_READ, cut_short=True))
    return records


def _read_folder(folder: str, paths: Sequence[str], files: Files, problems: list[Problem]) -> Iterator[Record[Object]]:
    meta = f"{folder}/{layout.META}"
    in_order = layout.step_paths(paths)
    if meta in paths:
        in_order.insert(0, meta)
    else:
        problems.append(Problem(meta, None, "the file is missing", WITHOUT_META))
    for path in in_order:
        consequence = WITHOUT_META if path == meta else WITHOUT_STEP
        try:
            data = files.read(path)
            if not data.strip():
                raise Damaged("the file is empty")
            yield Record(decode_object(data), Origin(path))
        except Damaged as damage:
            problems.append(Problem(path, damage.line, str(damage), consequence))


def _add(transcript: Transcript, record: Record[Object], files: Files, problems: list[Problem]) -> None:
    value, origin = record
    message = value.get("message", value)
    match shape_of(value):
        case Shape.MARKER:
            transcript.add_marker(value, origin, _summary(value, origin, files, problems))
        case Shape.EVENT:
            transcript.add_event(value, origin)
        case Shape.MESSAGE if isinstance(message, dict):
            transcript.add_message(message, origin, guest=as_text(value.get("agent")))
        case Shape.MESSAGE:
            problems.append(Problem(origin.path, origin.line, "`message` is not a JSON object", WITHOUT_STEP))


def _summary(marker: Object, origin: Origin, files: Files, problems: list[Problem]) -> str | None:
    """Fetch a compaction's summary. The agent can delete it; one that was imported before then stays."""
    if "archive_name" not in marker:
        return as_text(marker["compact"])
    name = as_text(marker["archive_name"])
    place = f"{memory.FILE}#{name!r}"
    try:
        summary = files.extract(place, lambda: memory.summary_named(files.root, name))
    except Damaged as damage:
        summary = files.extract(place, lambda: None)
        if summary is None:
            cause = f"the summary {name!r} is unavailable, because {damage}"
            problems.append(Problem(origin.path, origin.line, cause, "The compaction is shown without it."))
    return None if summary is None else text_of(summary)


def _names_in(native_id: str) -> Object:
    match native_id.rsplit("_", 2):
        case [agent, sender, _]:
            return {"agent": agent, "created_by": sender}
    return {}


def _session(native_id: str, path: str, meta: Object, transcript: Transcript) -> Session:
    topic = as_text(meta.get("topic"))
    facts = filled({"Started by": as_text(meta.get("created_by"))})
    if uptime_s := as_count(meta.get("uptime_secs")):
        facts["Running time"] = f"{uptime_s:,} s"
    return Session(
        native_id=native_id,
        path=path,
        title=as_text(meta.get("title")) or topic or None,
        agent=as_text(meta.get("agent")),
        folder=topic,
        # Up to 0.0.21 this is really the time of the last write. The events widen it to the true start.
        started_at=as_time(meta.get("created_at")),
        ended_at=as_time(meta.get("updated_at")) or as_time(meta.get("created_at")),
        facts=facts,
        steps=transcript.steps,
        requests=transcript.requests,
    )
