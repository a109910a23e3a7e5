"""Reading the turn files of one session as its steps."""

from collections.abc import Iterator

from apps.stores.format import Unit
from apps.stores.formats.tinycortex import layout
from apps.stores.formats.tinycortex.turns import Dialect, Turn, decode_turn
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, value_or_text
from apps.stores.reading.keys import Keys
from apps.stores.reading.values import as_count, as_flag, as_objects, as_text, as_time
from apps.stores.records import Kind, Origin, Problem, Reading, Request, Session, Status, Step

_DIALECT_LABELS = {Dialect.PLAIN: "plain", Dialect.JSON: "JSON"}
_STATUSES = {True: Status.OK, False: Status.FAILED, None: Status.UNKNOWN}  # By `success`.


def read(unit: Unit, files: Files) -> Reading:
    turns = {}
    dialects = {}
    problems = []
    for path in unit.paths:
        try:
            turns[path], dialects[path] = decode_turn(files.read(path))
        except Damaged as damage:
            problems.append(Problem(path, damage.line, str(damage), "The other turns were imported."))
    if not turns:
        return Reading(problems=problems)
    paths = layout.in_order(turns)
    newest = paths[-1]
    session = Session(layout.session_of(turns[newest], newest), layout.folder_of(newest) or newest)
    labels = dict.fromkeys(_DIALECT_LABELS[dialects[path]] for path in paths)
    session.facts = {"Dialect": ", then ".join(labels)}
    keys = Keys()
    for path in paths:
        _add_turn(session, turns[path], path, keys)
    return Reading([session], problems)


def _add_turn(session: Session, turn: Turn, path: str, keys: Keys) -> None:
    # Deleting the last turn frees its number, so the number alone would pass a key on to another message.
    key = keys.of(str(layout.number_of(path)), str(turn.timestamp_ms), turn.role, turn.content)
    at = as_time(turn.timestamp_ms)
    steps = list(_calls(turn.tool_calls_json or "", key))
    if turn.role != "assistant":
        steps.insert(0, _message(turn, key, at))
    elif turn.content or not steps:
        steps.append(Step(key, Kind.REPLY, turn.content, at=at))
    if turn.lesson:
        steps.append(Step(f"{key}.lesson", Kind.LESSON, turn.lesson, at=at))
    if cost := as_count(turn.cost_microdollars):
        session.requests.append(Request(key, at=at, cost_microdollars=cost))
    for step in steps:
        step.origins = [Origin(path)]
        step.request = key if cost else None
    session.steps += steps


def _message(turn: Turn, key: str, at: int | None) -> Step:
    if turn.role == "user":
        return Step(key, Kind.PROMPT, turn.content, at=at)
    if turn.role == "tool":
        return Step(key, Kind.CALL, at=at, status=Status.UNKNOWN, output=turn.content)
    return Step(key, Kind.CONTEXT, turn.content, name=turn.role.capitalize(), at=at)


def _calls(text: str, key: str) -> Iterator[Step]:
    """Yield a turn's calls. The library takes any text here; the shape that is understood is OpenHuman's."""
    if not text.strip():
        return
    value = value_or_text(text)
    calls = [call for call in as_objects(value) if as_text(call.get("name"))]
    understood = ("name", "arguments", "success", "output_summary", "duration_ms")
    for number, call in enumerate(calls, 1):
        # The turn is stamped after the whole exchange, so when a call started is unknown.
        yield Step(
            f"{key}.{number}",
            Kind.CALL,
            name=call["name"],
            status=_STATUSES[as_flag(call.get("success"))],
            arguments=call.get("arguments"),
            output=as_text(call.get("output_summary")) or None,
            duration_ms=as_count(call.get("duration_ms")),
            facts={name: member for name, member in call.items() if name not in understood},
        )
    if value is not None and value != calls:
        yield Step(f"{key}.calls", Kind.CONTEXT, text, name="Tool calls, as recorded")
