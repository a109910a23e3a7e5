"""A chat's messages as steps and requests."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from apps.stores.format import Unit
from apps.stores.formats.gemini_cli import layout, parts
from apps.stores.formats.gemini_cli.log import Earlier, Log
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, Object, decode_object, read_objects
from apps.stores.reading.resuming import Mark, Prefix, Tail
from apps.stores.reading.unreadable import reporting_unreadable
from apps.stores.reading.values import as_count, as_object, as_objects, as_text, as_time, elapsed
from apps.stores.records import NOT_READ, Kind, Origin, Problem, Reading, Request, Session, Status, Step, Tokens

REREAD_MESSAGES = 4  # A message is written again as its calls end.

_INJECTED = {"<session_context>": "Session context", "<hook_context>": "Hook context"}
_NOTICES = {"info": "Information", "warning": "Warning", "error": "Error"}


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    # Resuming copies a .json chat to .jsonl, and leaves the old one behind.
    paths = sorted([*unit.present, *unit.vanished], key=lambda path: (path.endswith(".json"), path in unit.vanished))
    paths = [path for path in paths if path.endswith(".jsonl")] or paths[:1]
    paths = sorted({path.rpartition("/")[2]: path for path in reversed(paths)}.values())
    tail = Tail(unit, files, Earlier())
    tail.require(tail.resumed and paths == [tail.resumed.path])
    log, problems = Log(tail), list[Problem]()
    for path in paths:
        problems += _replay(log, path, tail)
    if log.messages and log.session_id:
        path = next((path for path in paths if path in unit.present), paths[0])
        session = _session(path, log, files)
        tail.require(session.subagent == tail.state.is_subagent)
        mark, earlier = _add_messages(session, log, tail)
        return tail.reading(session, problems, None if paths[1:] else mark, earlier)
    tail.require_whole()
    if not problems and not log.session_id and (log.messages or log.header):
        cause = "it has no session header, so it is damaged or from a version that is not supported"
        problems.append(Problem(paths[0], 1, cause, "It was left out."))
    return Reading(problems=problems)


def _replay(log: Log, path: str, tail: Tail[Earlier]) -> Iterator[Problem]:
    if path.endswith(".json"):
        try:
            log.add_document(decode_object(tail.files.read(path)), Origin(path))
        except Damaged as damage:
            yield Problem(path, damage.line, str(damage), NOT_READ)
        return
    blocks, offset, line = tail.lines(path)
    for record in read_objects(blocks, path, offset, line):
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
    return Session(
        native_id=log.session_id,
        path=path,
        title=None if is_subagent else as_text(log.header.get("summary")) or None,  # A subagent's is its result.
        parent=parent,
        subagent=is_subagent,
        cwd=layout.working_folder(path, files),
        started_at=as_time(log.header.get("startTime")),
    )


def _add_messages(session: Session, log: Log, tail: Tail[Earlier]) -> tuple[Mark | None, Earlier]:
    keys, asked_at, marks = tail.keys, tail.state.asked_at, deque[tuple[Mark, int, int | None]](maxlen=REREAD_MESSAGES)
    for number, (key, message) in enumerate(log.messages.items()):
        if message.start:
            marks.append((tail.mark(message.start, session.steps, session.requests), number, asked_at))
        fields, at = message.fields, as_time(message.fields.get("timestamp"))
        if fields.get("type") == "gemini":
            steps = list(_answer(key, fields, session.path, tail.files))
            model, tokens = as_text(fields.get("model")), _tokens(as_object(fields.get("tokens")))
            if model or tokens:
                session.requests.append(Request(key, model, at, elapsed(asked_at, at), tokens=tokens))
                for step in steps:
                    step.request = key
        else:
            steps = list(_user(key, fields, session.subagent) if fields.get("type") == "user" else _notice(key, fields))
        for step in steps:
            step.key, step.at, step.undone, step.origins = keys.native(step.key), at, message.undone, [message.origin]
        session.steps += steps
        asked_at = at and at + max((step.duration_ms or 0 for step in steps), default=0)
    if not marks:
        return None, tail.state
    mark, number, asked_at = marks[0]
    ids = tail.state.ids.union(islice(log.messages, number))
    prefix = Prefix.of(log.listed, mark.origin.offset, None) if log.listed else Prefix()
    return mark, Earlier(log.session_id, log.header, ids, asked_at, session.subagent, prefix)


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
