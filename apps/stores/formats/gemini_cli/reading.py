"""Reading a chat's messages as steps and requests."""

from collections.abc import Iterator
from posixpath import basename

from apps.stores.format import Unit
from apps.stores.formats.gemini_cli import layout, parts
from apps.stores.formats.gemini_cli.log import OPERATIONS, Log
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import REST_IMPORTED, Object
from apps.stores.reading.keys import Keys
from apps.stores.reading.values import as_object, as_objects, as_text, as_time, counts_in, elapsed, label_by_prefix
from apps.stores.records import Kind, Origin, Problem, Reading, Request, Session, Status, Step, Tokens

_INJECTED = {"<session_context>": "Session context", "<hook_context>": "Hook context"}
_NOTICES = {"info": "Information", "warning": "Warning", "error": "Error"}


def read(unit: Unit, files: Files) -> Reading:
    paths = _chat_files(unit)
    log = Log()
    problems: list[Problem] = []
    for path in paths:
        _replay(log, path, files, problems)
    if log.messages and log.session_id:
        present = [path for path in paths if path in unit.present]
        session = _session((present or paths)[0], log, files)
        _add_messages(session, log, files)
        return Reading([session], problems)
    if not problems and not log.session_id and (log.messages or log.header):
        cause = "it has no session header, so it is damaged or from a version that is not supported"
        problems.append(Problem(paths[0], 1, cause, "It was left out."))
    return Reading(problems=problems)


def _chat_files(unit: Unit) -> list[str]:
    """Choose the files to read. Resuming a .json chat copies it to .jsonl, and leaves the old one behind."""
    paths = [*unit.present, *unit.vanished]
    logs: dict[str, str] = {}
    for path in paths:
        if path.endswith(".jsonl"):
            logs.setdefault(basename(path), path)  # A file that was moved counts once.
    return sorted(logs.values()) or paths[:1]


def _replay(log: Log, path: str, files: Files, problems: list[Problem]) -> None:
    if path.endswith(".json"):
        log.set(files.document(path, problems) or {}, Origin(path))
        return
    for line, origin in files.objects(path, problems):
        unknown = [key for key in line if key.startswith("$") and key not in OPERATIONS]
        if unknown:
            cause = f"the operation {unknown[0][:40]} is from a version that is not supported"
            problems.append(Problem(path, origin.line, cause, REST_IMPORTED))
        else:
            log.add(line, origin)


def _session(path: str, log: Log, files: Files) -> Session:
    parent = layout.parent_of(path)
    is_subagent = bool(parent) or log.header.get("kind") == "subagent"
    summary = as_text(log.header.get("summary")) or None
    return Session(
        native_id=log.session_id,
        path=path,
        title=None if is_subagent else summary,  # A subagent's summary is its result.
        parent=parent,
        subagent=is_subagent,
        cwd=layout.working_folder(path, files),
        started_at=as_time(log.header.get("startTime")),
    )


def _add_messages(session: Session, log: Log, files: Files) -> None:
    keys = Keys()
    asked_at = None
    for key, message in log.messages.items():
        fields = message.fields
        at = as_time(fields.get("timestamp"))
        request = None
        if fields.get("type") == "gemini":
            steps = list(_answer(key, fields, session.path, files))
            model = as_text(fields.get("model"))
            tokens = _tokens(as_object(fields.get("tokens")))
            if model or tokens:
                request = key
                session.requests.append(Request(key, model, at, elapsed(asked_at, at), tokens=tokens))
        elif fields.get("type") == "user":
            steps = list(_user(key, fields, is_subagent=session.subagent))
        else:
            steps = list(_notice(key, fields))
        for step in steps:
            step.key = keys.native(step.key)
            step.at = at
            step.request = request
            step.undone = message.undone
            step.origins = [message.origin]
        session.steps += steps
        longest_call_ms = max((step.duration_ms or 0 for step in steps), default=0)
        asked_at = at + longest_call_ms if at else None


def _user(key: str, fields: Object, *, is_subagent: bool) -> Iterator[Step]:
    text, images = parts.text_and_images(fields.get("content"))
    if not text.strip() and not images:
        return
    if label := label_by_prefix(text, _INJECTED):
        yield Step(key, Kind.CONTEXT, text, label, images=images)
        return
    displayed, _ = parts.text_and_images(fields.get("displayContent"))
    typed = displayed or text
    kind = Kind.COMMAND if typed.startswith("/") else Kind.PROMPT
    yield Step(key, Kind.TASK if is_subagent else kind, typed, images=images)
    if added := text.removeprefix(typed).strip():
        yield Step(f"{key}.context", Kind.CONTEXT, added, "Added to the prompt")


def _answer(key: str, fields: Object, path: str, files: Files) -> Iterator[Step]:
    thinking = "\n\n".join(map(_thought, as_objects(fields.get("thoughts"))))
    if not thinking:
        thinking, _ = parts.text_and_images(fields.get("content"), thoughts=True)
    if thinking:
        yield Step(f"{key}.thinking", Kind.THINKING, thinking)
    text, images = parts.text_and_images(fields.get("content"))
    if text.strip() or images:
        yield Step(key, Kind.REPLY, text, images=images)
    for call in as_objects(fields.get("toolCalls")):
        step = parts.call_step(call, path, files)
        step.key = step.key or f"{key}.call"
        if step.status is not Status.UNANSWERED:
            step.duration_ms = elapsed(as_time(fields.get("timestamp")), as_time(call.get("timestamp")))
            step.derived = True
        yield step


def _thought(thought: Object) -> str:
    subject = as_text(thought.get("subject"))
    description = as_text(thought.get("description"))
    return f"**{subject}** {description}" if subject else description


def _notice(key: str, fields: Object) -> Iterator[Step]:
    kind = as_text(fields.get("type"))
    text, _ = parts.text_and_images(fields.get("content"))
    notice = Step(key, Kind.NOTICE, text, _NOTICES.get(kind, kind))
    if kind == "error":
        notice.status = Status.FAILED
    elif text == "Request cancelled.":
        notice.status = Status.INTERRUPTED
    if text.strip():
        yield notice


def _tokens(usage: Object) -> Tokens | None:
    if not usage:
        return None
    prompt, cached, tool, output, thoughts = counts_in(usage, "input", "cached", "tool", "output", "thoughts")
    return Tokens(input=max(0, prompt - cached) + tool, output=output + thoughts, cache_read=cached)
