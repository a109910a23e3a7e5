"""A chat's messages as steps and requests."""

from collections.abc import Iterator
from typing import Any

from apps.stores.files import Files
from apps.stores.format import Unit
from apps.stores.gemini_cli import layout, parts
from apps.stores.gemini_cli.log import Log
from apps.stores.jsonl import Damaged, Object, decode_object, read_objects
from apps.stores.keys import Keys
from apps.stores.records import Kind, Origin, Problem, Reading, Request, Session, Status, Step, Tokens
from apps.stores.unreadable import reporting_unreadable
from apps.stores.values import as_count, as_object, as_objects, as_text, as_time, elapsed

_INJECTED = {"<session_context>": "Session context", "<hook_context>": "Hook context"}
_NOTICES = {"info": "Information", "warning": "Warning", "error": "Error"}


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    # Resuming copies a .json chat to .jsonl, and leaves the old one behind.
    paths = sorted([*unit.present, *unit.vanished], key=lambda path: (path.endswith(".json"), path in unit.vanished))
    paths = [path for path in paths if path.endswith(".jsonl")] or paths[:1]
    paths = sorted({path.rpartition("/")[2]: path for path in reversed(paths)}.values())
    log, problems = Log(), list[Problem]()
    for path in paths:
        problems += _replay(log, path, files)
    if log.messages and log.session_id:
        path = next((path for path in paths if path in unit.present), paths[0])
        return Reading([_session(path, log, files)], problems)
    if not problems and not log.session_id and (log.messages or log.header):
        cause = "it has no session header, so it is damaged or from a version that is not supported"
        problems.append(Problem(paths[0], 1, cause, "It was left out."))
    return Reading(problems=problems)


def _replay(log: Log, path: str, files: Files) -> Iterator[Problem]:
    if path.endswith(".json"):
        try:
            log.add(decode_object(files.read(path)), Origin(path))
        except Damaged as damage:
            yield Problem(path, damage.line, str(damage), "Nothing new was imported from it.")
        return
    for record in read_objects(files.blocks(path), path):
        if isinstance(record, Problem):
            yield record
        elif unknown := [key for key in record.value if key[:1] == "$" and key not in ("$set", "$patch", "$rewindTo")]:
            cause = f"the operation {unknown[0][:40]} is from a version that is not supported"
            yield Problem(path, record.origin.line, cause, "The other lines were imported.")
        else:
            log.add(*record)


def _session(path: str, log: Log, files: Files) -> Session:
    parent = layout.parent_of(path)
    is_subagent = bool(parent) or log.header.get("kind") == "subagent"
    session = Session(
        native_id=log.session_id,
        path=path,
        title=None if is_subagent else as_text(log.header.get("summary")) or None,  # A subagent's is its result.
        parent=parent,
        subagent=is_subagent,
        cwd=layout.working_folder(path, files),
        started_at=as_time(log.header.get("startTime")),
    )
    keys, asked_at = Keys(), None
    for key, message in log.messages.items():
        fields, at = message.fields, as_time(message.fields.get("timestamp"))
        if fields.get("type") == "gemini":
            steps = list(_answer(key, fields, path, files))
            model, tokens = as_text(fields.get("model")), _tokens(as_object(fields.get("tokens")))
            if model or tokens:
                session.requests.append(Request(key, model, at, elapsed(asked_at, at), tokens=tokens))
                for step in steps:
                    step.request = key
        else:
            steps = list(_user(key, fields, is_subagent) if fields.get("type") == "user" else _notice(key, fields))
        for step in steps:
            step.key, step.at, step.undone, step.origins = keys.native(step.key), at, message.undone, [message.origin]
        session.steps += steps
        asked_at = at and at + max((step.duration_ms or 0 for step in steps), default=0)
    return session


def _user(key: str, fields: Object, is_subagent: bool) -> Iterator[Step]:
    text, images = parts.text_and_images(fields.get("content"))
    if not text.strip() and not images:
        return
    if label := next((label for tag, label in _INJECTED.items() if text.lstrip().startswith(tag)), None):
        yield Step(key, Kind.CONTEXT, text, label, images=images)
        return
    typed = parts.text_and_images(fields.get("displayContent"))[0] or text
    kind = Kind.TASK if is_subagent else Kind.COMMAND if typed.startswith("/") else Kind.PROMPT
    yield Step(key, kind, typed, images=images)
    if added := text.removeprefix(typed).strip():
        yield Step(f"{key}.context", Kind.CONTEXT, added, "Added to the prompt")


def _answer(key: str, fields: Object, path: str, files: Files) -> Iterator[Step]:
    thoughts = "\n\n".join(map(_thought, as_objects(fields.get("thoughts"))))
    if thinking := thoughts or parts.text_and_images(fields.get("content"), thoughts=True)[0]:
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
    subject, description = as_text(thought.get("subject")), as_text(thought.get("description"))
    return f"**{subject}** {description}" if subject else description


def _notice(key: str, fields: Object) -> Iterator[Step]:
    kind, text = as_text(fields.get("type")), parts.text_and_images(fields.get("content"))[0]
    status = Status.FAILED if kind == "error" else Status.INTERRUPTED if text == "Request cancelled." else None
    if text.strip():
        yield Step(key, Kind.NOTICE, text, _NOTICES.get(kind, kind), status=status)


def _tokens(usage: dict[str, Any]) -> Tokens | None:
    if not usage:
        return None
    names = ("input", "cached", "tool", "output", "thoughts")
    prompt, cached, tool, output, thoughts = (as_count(usage.get(name)) or 0 for name in names)
    return Tokens(input=max(0, prompt - cached) + tool, output=output + thoughts, cache_read=cached)
