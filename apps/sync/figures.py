"""A session's figures, always computed from its stored rows, so that any order of syncs gives the same."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apps.core.bulk import select, select_range, update_object
from apps.core.times import from_ms, to_ms
from apps.sessions import shape
from apps.sessions.ids import id_range
from apps.sessions.models import Session, Step
from apps.sources.models import Source
from apps.stores.records import Kind, Status
from apps.usage.ledger import RequestFacts, refresh_usage, request_facts
from apps.usage.tool_ledger import refresh_tools
from apps.usage.totals import set_totals

TITLE_KINDS = (Kind.PROMPT, Kind.TASK, Kind.COMMAND)
SPOKEN_KINDS = (Kind.PROMPT, Kind.REPLY, Kind.CALL, Kind.NOTICE)


class StepFacts(NamedTuple):
    id: int
    digest: int
    kind: str
    name: str
    summary: str
    status: str
    at_ms: int | None
    duration_ms: int | None
    derived: bool
    request_number: int | None
    inherited: bool
    gone: bool


def refresh_figures(source: Source, session: Session) -> None:
    """Saves the session. Its totals then leave out its subagents, until `refresh_totals`."""
    steps = list(map(StepFacts._make, select_range(Step, StepFacts._fields, id_range(session.pk))))
    own = [step for step in steps if not step.inherited and not step.gone]
    requests = request_facts(session)
    session.step_count = len(steps)
    session.title = session.native_title or _first_words([*own, *steps]) or session.folder or session.native_id
    session.prompts = sum(step.kind == Kind.PROMPT for step in own)
    session.shape = _shape(own, requests)
    calls = [step for step in own if step.kind == Kind.CALL]
    _set_calls(session, calls, source.format.records_errors)
    _set_times(session, own, [request for request in requests if not request.inherited])
    _set_ending(session, own)
    refresh_usage(session, requests)
    refresh_tools(session, calls)
    set_totals(session)
    update_object(session, leaving=("source", "native_id", "shares_history"))


def _first_words(steps: Sequence[StepFacts]) -> str:
    return next((step.summary for kind in TITLE_KINDS for step in steps if step.kind == kind and step.summary), "")


def _shape(steps: Sequence[StepFacts], requests: Sequence[RequestFacts]) -> str:
    sizes: dict[int | None, int | None] = {request.number: request.context_size for request in requests}
    marks = [
        shape.COMPACTION if step.kind == Kind.COMPACTION else shape.FAILURE if step.status == Status.FAILED else ""
        for step in steps
    ]
    return shape.encode_shape([sizes.get(step.request_number) for step in steps], marks)


def _set_calls(session: Session, calls: Sequence[StepFacts], records_errors: bool) -> None:
    failures = Counter((call.name, call.summary) for call in calls if call.status == Status.FAILED)
    durations = [call.duration_ms for call in calls if call.duration_ms is not None]
    session.tool_calls = len(calls)
    session.tool_errors = failures.total() if records_errors else None
    session.tool_ms = sum(durations) if durations else None
    session.repeated_failures = max(failures.values(), default=0)
    made = {call.id for call in calls if call.status in (Status.OK, Status.UNKNOWN)}
    edits = select(
        "SELECT step_id, path, added, removed FROM agent_sessions_fileedit WHERE session_id = %s", [session.pk]
    )
    edits = [edit for edit in edits if edit[0] in made]
    session.files_changed = len({path for _, path, _, _ in edits})
    session.lines_added, session.lines_removed = (sum(edit[column] for edit in edits) for column in (2, 3))


def _set_times(session: Session, steps: Sequence[StepFacts], requests: Sequence[RequestFacts]) -> None:
    work = [(step.at_ms, step.duration_ms) for step in steps if step.duration_ms is not None]
    for request in requests:
        if request.duration_ms is not None:
            work.append((request.at_ms and request.at_ms - request.duration_ms, request.duration_ms))
    session.active_ms = _elapsed(work) if work else None
    times = [step.at_ms + (step.duration_ms or 0) for step in steps if step.at_ms]
    times += [step.at_ms for step in steps if step.at_ms] + [request.at_ms for request in requests if request.at_ms]
    times += [to_ms(moment) for moment in (session.recorded_start, session.recorded_end) if moment]
    session.started_at, session.ended_at = from_ms(min(times, default=None)), from_ms(max(times, default=None))
    session.active_at = session.ended_at or session.active_at


def _elapsed(work: Iterable[tuple[int | None, int]]) -> int:
    """Overlapping work counts once. Work with no start time is taken not to overlap."""
    total = reached = 0
    for start, duration_ms in sorted((start or 0, duration_ms) for start, duration_ms in work):
        if start:
            total += max(0, start + duration_ms - max(start, reached))
            reached = max(reached, start + duration_ms)
        else:
            total += duration_ms
    return total


def _set_ending(session: Session, steps: Sequence[StepFacts]) -> None:
    last = next((step for step in reversed(steps) if step.kind in SPOKEN_KINDS), None)
    session.ended_in_error = bool(last and last.status == Status.FAILED)
    session.interrupted = any(step.status == Status.INTERRUPTED for step in steps)
