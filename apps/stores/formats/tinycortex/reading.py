"""The turn files of one session as its steps."""

from collections.abc import Iterator

from msgspec import Struct

from apps.stores.format import Unit
from apps.stores.formats.tinycortex import layout
from apps.stores.formats.tinycortex.turns import Dialect, Turn, decode_turn
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, Object, value_or_text
from apps.stores.reading.keys import Keys
from apps.stores.reading.resuming import Tail
from apps.stores.reading.unreadable import reporting_unreadable
from apps.stores.reading.values import as_count, as_flag, as_objects, as_text, as_time
from apps.stores.records import Kind, Origin, Problem, Reading, Request, Session, Status, Step

_DIALECT_LABELS = {Dialect.PLAIN: "plain", Dialect.JSON: "JSON"}


class Earlier(Struct):
    dialects: list[str] = []
    began: int | None = None  # The first time in the newest folder, which decides the folders' order.


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    tail = Tail(unit, files, Earlier())
    turns, dialects, problems = {}, {}, []
    for path in _unread(tail):
        try:
            turns[path], dialects[path] = decode_turn(files.read(path))
        except Damaged as damage:
            problems.append(Problem(path, damage.line, str(damage), "The other turns were imported."))
    tail.require(tail.resumed and tail.resumed.path in turns)
    if not (paths := layout.in_order(turns)):
        return Reading(problems=problems)
    newest, folder = paths[-1], layout.folder_of(paths[-1])
    times = (turns[path].timestamp_ms for path in paths if layout.folder_of(path) == folder)
    began = min(filter(None, [tail.state.began, *times]), default=None)
    tail.require(began == tail.state.began)
    labels = list(dict.fromkeys([*tail.state.dialects, *(_DIALECT_LABELS[dialects[path]] for path in paths)]))
    session = Session(layout.session_of(turns[newest], newest), folder or newest)
    session.facts = {"Dialect": ", then ".join(labels)}
    for path in paths[:-1]:
        _add_turn(session, turns[path], path, tail.keys)
    mark = tail.mark(Origin(newest), session.steps, session.requests)
    _add_turn(session, turns[newest], newest, tail.keys)
    return tail.reading(session, problems, mark, Earlier(labels, began))


def _unread(tail: Tail[Earlier]) -> list[str]:
    if not tail.resumed:
        return list(tail.unit.paths)
    folder, first = layout.folder_of(tail.resumed.path), layout.number_of(tail.resumed.path)
    later = (path for path in tail.unit.paths if layout.number_of(path) >= first and layout.folder_of(path) == folder)
    return tail.paths(sorted(later, key=layout.number_of))


def _add_turn(session: Session, turn: Turn, path: str, keys: Keys) -> None:
    # Deleting the last turn frees its number, so the number alone would pass a key on to another message.
    key = keys.of(str(layout.number_of(path)), str(turn.timestamp_ms), turn.role, turn.content)
    at = as_time(turn.timestamp_ms)
    steps = list(_calls(turn.tool_calls_json or "", key))
    if turn.content or turn.role != "assistant" or not steps:
        steps.insert(len(steps) if turn.role == "assistant" else 0, _message(turn, key, at))
    if turn.lesson:
        steps.append(Step(f"{key}.lesson", Kind.LESSON, turn.lesson, at=at))
    if cost := as_count(turn.cost_microdollars):
        session.requests.append(Request(key, at=at, cost_microdollars=cost))
    for step in steps:
        step.origins, step.request = [Origin(path)], key if cost else None
    session.steps += steps


def _message(turn: Turn, key: str, at: int | None) -> Step:
    match turn.role:
        case "user":
            return Step(key, Kind.PROMPT, turn.content, at=at)
        case "assistant":
            return Step(key, Kind.REPLY, turn.content, at=at)
        case "tool":
            return Step(key, Kind.CALL, at=at, status=Status.UNKNOWN, output=turn.content)
    return Step(key, Kind.CONTEXT, turn.content, name=turn.role.capitalize(), at=at)


def _calls(text: str, key: str) -> Iterator[Step]:
    """The library takes any text here. The shape that is understood is OpenHuman's."""
    if not text.strip():
        return
    value = value_or_text(text)
    calls = [call for call in as_objects(value) if as_text(call.get("name"))]
    for number, call in enumerate(calls, 1):
        yield _call(call, f"{key}.{number}")
    if value is not None and value != calls:
        yield Step(f"{key}.calls", Kind.CONTEXT, text, name="Tool calls, as recorded")


def _call(call: Object, key: str) -> Step:
    """The turn is stamped after the whole exchange, so when a call started is unknown."""
    success = as_flag(call.get("success"))
    understood = ("name", "arguments", "success", "output_summary", "duration_ms")
    return Step(
        key,
        Kind.CALL,
        name=call["name"],
        status=Status.OK if success is True else Status.FAILED if success is False else Status.UNKNOWN,
        arguments=call.get("arguments"),
        output=as_text(call.get("output_summary")) or None,
        duration_ms=as_count(call.get("duration_ms")),
        facts={name: value for name, value in call.items() if name not in understood},
    )
