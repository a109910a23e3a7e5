"""Reading a session's rows as steps and requests."""

import re
from dataclasses import dataclass, field

from apps.stores.format import Unit
from apps.stores.formats.opencode import database, parts, servers, storage
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object, read_objects, value_or_text
from apps.stores.reading.keys import Keys
from apps.stores.reading.values import (
    as_count,
    as_flag,
    as_object,
    as_text,
    as_time,
    counts_in,
    dig,
    elapsed,
    filled,
    joined,
)
from apps.stores.records import Kind, Origin, Problem, Reading, Request, Session, Step, Tokens

_PLACEHOLDER = re.compile(r"(?:New|Child) session - \d{4}-\d\d-\d\dT\S+")
_ROW_START = re.compile(rb'\{"table":"(\w+)","id":"([^"]*)"')


@dataclass(slots=True)
class DecodedRow:
    id: str
    at: int | None
    data: Object
    origin: Origin
    parts: list["DecodedRow"] = field(default_factory=list)  # Of a message.


def read(unit: Unit, files: Files) -> Reading:
    path = min([*unit.present, *unit.vanished], key=lambda path: (path.startswith("storage/"), path in unit.vanished))
    lines = files.extract(path, lambda: _rows(files, path)) or b""
    header = DecodedRow(unit.key, None, {}, Origin(path))
    messages: list[DecodedRow] = []
    problems = []
    for record in read_objects([lines], path):
        if isinstance(record, Problem):
            problems.append(_damaged(Origin(path, record.line), lines, messages))
        elif not isinstance(record.value["data"], dict):
            problems.append(_damaged(Origin(path, record.origin.line), lines, messages))
        else:
            fields, origin = record
            row = DecodedRow(str(fields["id"]), as_time(fields["time_created"]), fields["data"], origin)
            if fields["table"] == "session":
                header = row
            elif fields["table"] == "message":
                messages.append(row)
            else:
                messages[-1].parts.append(row)
    if not messages:
        return Reading(problems=problems)
    session = _session(path, header)
    _add_messages(session, header, messages, files)
    servers.name_mcp_calls(session, files)
    return Reading([session], problems)


def _rows(files: Files, path: str) -> bytes | None:
    name, _, session_id = path.rpartition("#")
    if name.startswith("storage/"):
        return storage.session_rows(files.root, name)
    return database.session_rows(files.root / name, session_id)


def _damaged(origin: Origin, lines: bytes, messages: list[DecodedRow]) -> Problem:
    """Describe a damaged row. If it is a message, add an empty one to hold its parts."""
    number = origin.line or 1
    start = _ROW_START.match(lines.split(b"\n", number)[number - 1])
    table, row_id = map(bytes.decode, start.groups()) if start else ("row", "")
    if table == "message":
        messages.append(DecodedRow(row_id, None, {}, origin))
    return Problem(origin.path, None, f"the {table} {row_id} is not a readable JSON object", "The rest was imported.")


def _session(path: str, header: DecodedRow) -> Session:
    title = as_text(header.data.get("title"))
    return Session(
        native_id=header.id,
        path=path,
        title=title if title and not _PLACEHOLDER.fullmatch(title) else None,
        parent=as_text(header.data.get("parentID")) or None,
        agent=as_text(header.data.get("agent")),
        cwd=as_text(header.data.get("directory")),
        started_at=header.at,
        facts=filled({"Version": as_text(header.data.get("version"))}),
    )


def _add_messages(session: Session, header: DecodedRow, messages: list[DecodedRow], files: Files) -> None:
    revert = as_object(value_or_text(header.data.get("revert")))  # All from this message or part on is undone.
    keys = Keys()
    undone = False
    for message in messages:
        # A fork copies its original's rows with their old times.
        inherited = bool(message.at and header.at and message.at < header.at)
        steps = _steps(message, files, is_subagent=bool(session.parent))
        if message.data.get("role") == "assistant":
            session.requests.append(_request(message, steps, inherited))
        is_reverted = message.id == revert.get("messageID")
        undone |= is_reverted and not revert.get("partID")
        for step in steps:
            undone |= step.key == revert.get("partID")
            step.key = keys.native(step.key)
            step.inherited = inherited
            step.undone = undone
        undone |= is_reverted
        session.steps += steps


def _steps(message: DecodedRow, files: Files, *, is_subagent: bool) -> list[Step]:
    steps = []
    prompt = None  # All that a person typed and attached in one message.
    for part in message.parts:
        step = parts.step_of(part.id, part.data, files, is_user=message.data.get("role") == "user")
        if not step:
            continue
        step.at = step.at or message.at
        step.origins = [part.origin]
        if step.kind is Kind.PROMPT and prompt:
            prompt.text = joined("\n", prompt.text, step.text)
            prompt.images += step.images
            prompt.origins += step.origins
            continue
        if step.kind is Kind.PROMPT:
            prompt = step
        elif step.kind is Kind.REPLY and as_flag(message.data.get("summary")):
            step.kind = Kind.COMPACTION
        steps.append(step)
    if prompt and is_subagent:
        prompt.kind = Kind.TASK
    steps += list(filter(None, map(parts.correction_in, steps)))
    if error := as_object(message.data.get("error")):
        notice = parts.error_step(f"{message.id}.error", error)
        notice.at = as_time(dig(message.data, "time", "completed")) or message.at
        notice.origins = [message.origin]
        steps.append(notice)
    return steps


def _request(message: DecodedRow, steps: list[Step], inherited: bool) -> Request:
    data = message.data
    completed = as_time(dig(data, "time", "completed"))
    # A message is completed only after its calls have run, but the model was done when the last one began.
    at = max((step.at for step in steps if step.kind is Kind.CALL and step.at), default=completed)
    tokens = _tokens(as_object(data.get("tokens")))
    for step in steps:
        if not step.correction:
            step.request = message.id
    return Request(
        key=message.id,
        model=as_text(data.get("modelID")),
        at=at or message.at,
        duration_ms=elapsed(message.at, at),
        tokens=tokens if completed or tokens != Tokens(0, 0) else None,
        cost_microdollars=as_count(data.get("cost"), 1_000_000) or None,  # 0 where OpenCode knew no price.
        stop_reason=as_text(data.get("finish")),
        inherited=inherited,
    )


def _tokens(usage: Object) -> Tokens | None:
    if not usage:
        return None
    prompt, output, reasoning = counts_in(usage, "input", "output", "reasoning")
    cached, written = counts_in(usage.get("cache"), "read", "write")
    output_has_reasoning = as_count(usage.get("total")) == prompt + output + cached + written
    return Tokens(prompt, output if output_has_reasoning else output + reasoning, cached, written)
