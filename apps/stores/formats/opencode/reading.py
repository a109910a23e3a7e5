"""A session's rows as steps and requests."""

import re
from collections import deque
from dataclasses import dataclass, field

import msgspec

from apps.lib.hashing import digest
from apps.stores.format import Unit
from apps.stores.formats.opencode import database, parts, storage
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object, read_objects, value_or_text
from apps.stores.reading.resuming import Mark, Tail
from apps.stores.reading.unreadable import reporting_unreadable
from apps.stores.reading.values import as_count, as_flag, as_object, as_text, as_time, elapsed
from apps.stores.records import Kind, Origin, Problem, Reading, Request, Resume, Session, Step, Tokens

MARK_EVERY = 100  # Messages. Otherwise a reading resumes at a prompt, whose row changes until its turn ends.

_PLACEHOLDER = re.compile(r"(?:New|Child) session - \d{4}-\d\d-\d\dT\S+")
_MESSAGE = b'{"table":"message"'
_ROW_START = re.compile(rb'\{"table":"(\w+)","id":"([^"]*)"')


@dataclass(slots=True)
class Item:
    id: str
    at: int | None
    data: Object
    origin: Origin
    parts: list["Item"] = field(default_factory=list)


class Earlier(msgspec.Struct):
    rows: int = 0  # A digest of those before the resume point.
    header: str = ""  # What their steps take from the session's row.
    undone: bool = False


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    path = min([*unit.present, *unit.vanished], key=lambda path: (path.startswith("storage/"), path in unit.vanished))
    tail, lines = Tail(unit, files, Earlier()), files.extract(path, lambda: _rows(files, path)) or b""
    start = tail.resumed or Resume(path, offset=0, line=1, steps=0)
    tail.require(start.path == path and lines.startswith(_MESSAGE, start.offset))
    tail.require(digest(lines[: start.offset]) == tail.state.rows)
    header, messages, problems = _items(Item(unit.key, None, {}, Origin(path)), lines, start)
    if not messages:
        return Reading(problems=problems)
    session, context = _session(path, header), repr((header.at, header.data.get("parentID"), header.data.get("revert")))
    tail.require(context == tail.state.header)
    mark, undone = _add_messages(session, header, messages, tail)
    earlier = Earlier(digest(lines[: mark.origin.offset]), context, undone)
    return tail.reading(session, problems, None if problems else mark, earlier)


def _items(header: Item, lines: bytes, start: Resume) -> tuple[Item, list[Item], list[Problem]]:
    path, messages, problems = start.path, list[Item](), []
    for record in read_objects([lines[start.offset :]], path, start.offset, start.line):
        if isinstance(record, Problem) or not isinstance(record.value["data"], dict):
            line = record.line if isinstance(record, Problem) else record.origin.line
            problems.append(_damaged(path, lines, line or 1, messages))
            continue
        row = record.value
        item = Item(str(row["id"]), as_time(row["time_created"]), row["data"], record.origin)
        if row["table"] == "session":
            header = item
        else:
            (messages if row["table"] == "message" else messages[-1].parts).append(item)
    return header, messages, problems


def _rows(files: Files, path: str) -> bytes | None:
    name, _, session_id = path.rpartition("#")
    if name.startswith("storage/"):
        return storage.session_rows(files.root, name)
    return database.session_rows(files.root / name, session_id)


def _damaged(path: str, lines: bytes, line: int, messages: list[Item]) -> Problem:
    """A damaged message still holds the place of its parts."""
    start = _ROW_START.match(lines.split(b"\n", line)[line - 1])
    table, row_id = (start[1].decode(), start[2].decode()) if start else ("row", "")
    if table == "message":
        messages.append(Item(row_id, None, {}, Origin(path, line)))
    return Problem(path, None, f"the {table} {row_id} is not a readable JSON object", "The rest was imported.")


def _session(path: str, header: Item) -> Session:
    title, version = as_text(header.data.get("title")), as_text(header.data.get("version"))
    return Session(
        native_id=header.id,
        path=path,
        title=title if title and not _PLACEHOLDER.fullmatch(title) else None,
        parent=as_text(header.data.get("parentID")) or None,
        agent=as_text(header.data.get("agent")),
        cwd=as_text(header.data.get("directory")),
        started_at=header.at,
        facts={"Version": version} if version else {},
    )


def _add_messages(session: Session, header: Item, messages: list[Item], tail: Tail[Earlier]) -> tuple[Mark, bool]:
    """Returns where to resume, and whether what is there is undone."""
    revert = header.data.get("revert")
    revert = as_object(value_or_text(revert) if isinstance(revert, str) else revert)
    keys, undone, marks = tail.keys, tail.state.undone, deque[tuple[Mark, bool]](maxlen=2)
    for number, message in enumerate(messages):
        if number % MARK_EVERY == 0 or message.data.get("role") == "user":
            marks.append((tail.mark(message.origin, session.steps, session.requests), undone))
        # A fork copies its original's rows with their old times.
        inherited = bool(message.at and header.at and message.at < header.at)
        steps = _steps(message, tail.files, is_subagent=bool(session.parent))
        if message.data.get("role") == "assistant":
            session.requests.append(_request(message, steps, inherited))
        undone = undone or (message.id == revert.get("messageID") and not revert.get("partID"))
        for step in steps:
            undone = undone or step.key == revert.get("partID")
            step.key, step.inherited, step.undone = keys.native(step.key), inherited, undone
        undone = undone or message.id == revert.get("messageID")
        session.steps += steps
    return marks[0]


def _steps(message: Item, files: Files, *, is_subagent: bool) -> list[Step]:
    steps: list[Step] = []
    is_user = message.data.get("role") == "user"
    prompt = None
    for part in message.parts:
        if not (step := parts.step_of(part.id, part.data, files, is_user=is_user)):
            continue
        step.at, step.origins = step.at or message.at, [part.origin]
        if step.kind is Kind.PROMPT and prompt:
            prompt.text = "\n".join(filter(None, [prompt.text, step.text]))
            prompt.images += step.images
            prompt.origins += step.origins
            continue
        if step.kind is Kind.PROMPT:
            prompt, step.kind = step, Kind.TASK if is_subagent else Kind.PROMPT
        elif step.kind is Kind.REPLY and as_flag(message.data.get("summary")):
            step.kind = Kind.COMPACTION
        steps.append(step)
    if error := as_object(message.data.get("error")):
        notice = parts.error_step(f"{message.id}.error", error)
        notice.at = as_time(as_object(message.data.get("time")).get("completed")) or message.at
        notice.origins = [message.origin]
        steps.append(notice)
    return steps


def _request(message: Item, steps: list[Step], inherited: bool) -> Request:
    data = message.data
    completed = as_time(as_object(data.get("time")).get("completed"))
    # A message is completed only after its calls have run, but the model was done when the last one began.
    at = max((step.at for step in steps if step.kind is Kind.CALL and step.at), default=completed)
    tokens = _tokens(as_object(data.get("tokens")))
    for step in steps:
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
    prompt, output, reasoning = (as_count(usage.get(name)) or 0 for name in ("input", "output", "reasoning"))
    cached, written = (as_count(as_object(usage.get("cache")).get(name)) or 0 for name in ("read", "write"))
    output_has_reasoning = as_count(usage.get("total")) == prompt + output + cached + written
    return Tokens(prompt, output if output_has_reasoning else output + reasoning, cached, written)
