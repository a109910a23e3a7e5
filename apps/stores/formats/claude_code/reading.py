"""A unit's files as one session: the transcript, a subagent's sidecar, and the side requests."""

from apps.stores.format import Unit
from apps.stores.formats.claude_code import layout
from apps.stores.formats.claude_code.lines import decode_line, tokens_of
from apps.stores.formats.claude_code.transcript import Header, Transcript
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, decode_object, read_records
from apps.stores.reading.resuming import Tail
from apps.stores.reading.unreadable import reporting_unreadable
from apps.stores.reading.values import as_object, as_text, as_time
from apps.stores.records import Problem, Reading, Request, Session


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    paths = [path for path in unit.present if layout.is_transcript(path)]
    paths = paths or [path for path in unit.vanished if layout.is_transcript(path)]
    if not paths:
        return Reading()
    tail, problems = Tail(unit, files, Header()), list[Problem]()
    tail.require(not _wanted_output_changed(tail))
    transcript = Transcript(tail)
    for path in paths:
        blocks, offset, line = tail.lines(path)
        for record in read_records(blocks, path, decode_line, offset, line):
            if isinstance(record, Problem):
                problems.append(record)
            else:
                transcript.add(*record)
    if not transcript.header.has_conversation:
        return Reading(problems=problems, titles=transcript.titles)
    session = _session(unit.key, paths[0], transcript)
    for path in (*unit.present, *unit.vanished):
        if path.endswith(layout.SIDE_REQUESTS):
            _add_side_requests(session, problems, files, path)
        elif path.endswith(layout.SIDECAR) and layout.TOOL_RESULTS not in path:
            _add_sidecar(session, problems, files, path)
    mark = transcript.resume_mark() if len(paths) == 1 else None
    reading = tail.reading(session, problems, mark, transcript.header)
    reading.titles = transcript.titles
    return reading


def _wanted_output_changed(tail: Tail[Header]) -> bool:
    outputs = (changed for changed in tail.unit.changed if layout.TOOL_RESULTS in changed)
    return any(output in tail.files.archive or output in tail.state.missing_outputs for output in outputs)


def _session(native_id: str, path: str, transcript: Transcript) -> Session:
    header = transcript.header
    facts = {"Version": header.version, "Claude Code's own estimate, with subagents": header.own_estimate}
    order = (transcript.is_subagent, header.last_copied_at, header.first_at or 0, header.last_at or 0)
    return Session(
        native_id=native_id,
        path=path,
        title=header.custom_title or header.ai_title or None,
        parent=header.session_id if transcript.is_subagent and header.session_id not in ("", native_id) else None,
        subagent=transcript.is_subagent,
        cwd=header.cwd,
        branch=header.branch,
        precedence="{:d} {:015} {:015} {:015}".format(*order),
        facts={label: value for label, value in facts.items() if value},
        steps=transcript.steps,
        requests=list(transcript.requests.values()),
        anchors=list(transcript.uuids),
    )


def _add_sidecar(session: Session, problems: list[Problem], files: Files, path: str) -> None:
    try:
        sidecar = decode_object(files.read(path))
    except Damaged as damage:
        problems.append(Problem(path, damage.line, str(damage), "The subagent was imported without a title."))
        return
    session.title = session.title or as_text(sidecar.get("description")) or None
    session.agent = as_text(sidecar.get("agentType"))
    session.launched_by = as_text(sidecar.get("toolUseId"))


def _add_side_requests(session: Session, problems: list[Problem], files: Files, path: str) -> None:
    model = ""
    for record in read_records(files.blocks(path), path, decode_line):
        if isinstance(record, Problem):
            problems.append(record)
            continue
        line, attachment = record.value, as_object(record.value.attachment)
        model = as_text(as_object(attachment.get("sent")).get("model")) or model
        answer = as_object(attachment.get("came"))
        if usage := as_object(answer.get("usage")):
            key = as_text(line.uuid) or as_text(answer.get("requestId")) or f"{session.native_id}:{record.origin.line}"
            stop_reason = as_text(answer.get("stop_reason"))
            at = as_time(line.timestamp)
            session.requests.append(Request(key, model, at, tokens=tokens_of(usage), stop_reason=stop_reason))
