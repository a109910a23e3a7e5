"""Reading a unit's files as one session: the transcript, a subagent's sidecar, and the side requests."""

from apps.stores.format import Unit
from apps.stores.formats.claude_code import cowork, layout
from apps.stores.formats.claude_code.header import Header
from apps.stores.formats.claude_code.lines import decode_line, tier_of, tokens_of
from apps.stores.formats.claude_code.transcript import Transcript
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import readable_records
from apps.stores.reading.resuming import Tail
from apps.stores.reading.values import as_object, as_text, as_time, dig, filled
from apps.stores.records import Problem, Reading, Request, Session


def read(unit: Unit, files: Files) -> Reading:
    paths = list(filter(layout.is_transcript, unit.present)) or list(filter(layout.is_transcript, unit.vanished))
    if not paths:
        return Reading()
    tail = Tail(unit.resume, files, Header())
    for path in unit.changed:
        if layout.TOOL_RESULTS in path:  # An earlier step may show this output, or be waiting for it.
            tail.require(path not in files.archive and path not in tail.state.missing_outputs)
    problems: list[Problem] = []
    transcript = Transcript(tail, is_subagent=unit.key.startswith(layout.SUBAGENT_PREFIX))
    for path in paths:
        for line, origin in tail.records(path, problems, decode_line):
            transcript.add(line, origin)
    if not transcript.header.has_conversation:
        return Reading(problems=problems, titles=transcript.titles)
    session = _session(unit.key, paths[0], transcript)
    for path in (*unit.present, *unit.vanished):
        if path.endswith(layout.SIDE_REQUESTS):
            _add_side_requests(session, problems, files, path)
        elif path.endswith(layout.SIDECAR) and layout.TOOL_RESULTS not in path:
            _add_sidecar(session, problems, files, path)
        elif cowork.is_task_file(path):
            task = files.document(path, problems, "The session was imported without its title.")
            session.title = as_text(dig(task, "title")) or session.title
    mark = transcript.resume_mark() if len(paths) == 1 else None
    reading = tail.reading(session, problems, mark, transcript.header)
    reading.titles = transcript.titles
    return reading


def _session(native_id: str, path: str, transcript: Transcript) -> Session:
    header = transcript.header
    order = (transcript.is_subagent, header.last_copied_at, header.first_at or 0, header.last_at or 0)
    has_parent = transcript.is_subagent and header.session_id not in ("", native_id)
    return Session(
        native_id=native_id,
        path=path,
        title=header.custom_title or header.ai_title or None,
        parent=header.session_id if has_parent else None,
        subagent=transcript.is_subagent,
        agent="" if transcript.is_subagent else header.agent,
        cwd=header.cwd,
        branch=header.branch,
        precedence="{:d} {:015} {:015} {:015}".format(*order),
        facts=filled({"Version": header.version, "Claude Code's own estimate, with subagents": header.own_estimate}),
        steps=transcript.draft.finished_steps(),
        requests=transcript.draft.requests,
        anchors=list(transcript.uuids),
    )


def _add_sidecar(session: Session, problems: list[Problem], files: Files, path: str) -> None:
    sidecar = files.document(path, problems, "The subagent was imported without a title.")
    if sidecar is not None:
        session.title = session.title or as_text(sidecar.get("description")) or None
        session.agent = as_text(sidecar.get("agentType"))
        session.launched_by = as_text(sidecar.get("toolUseId"))


def _add_side_requests(session: Session, problems: list[Problem], files: Files, path: str) -> None:
    model = ""
    for line, origin in readable_records(files.blocks(path), path, problems, decode_line):
        model = as_text(dig(line.attachment, "sent", "model")) or model
        answer = as_object(dig(line.attachment, "came"))
        if usage := as_object(answer.get("usage")):
            key = as_text(line.uuid) or as_text(answer.get("requestId")) or f"{session.native_id}:{origin.line}"
            stop_reason = as_text(answer.get("stop_reason"))
            at = as_time(line.timestamp)
            request = Request(key, model, at, tokens=tokens_of(usage), tier=tier_of(usage), stop_reason=stop_reason)
            session.requests.append(request)
