"""A session's figures, always computed from its stored rows, so that any order of syncs gives the same."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from apps.core.bulk import select, update_object
from apps.core.times import from_ms, to_ms
from apps.sessions import shape
from apps.sessions.models import Session, Step
from apps.sources.models import Source
from apps.stores.records import Kind, Status
from apps.usage.blocks import Summariser
from apps.usage.estimates import price_untimed_requests
from apps.usage.figures import known_sum
from apps.usage.request_figures import RequestBlock, refresh_usage, request_blocks
from apps.usage.tool_ledger import CallBlock, refresh_tools, summarise_calls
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
    depth: int
    request_number: int | None
    inherited: bool
    gone: bool


class StepBlock(NamedTuple):
    """Only the size and the titles cover steps that are inherited or gone."""

    size: int
    title: tuple[bool, int, bool, int, str] | None  # The least of all blocks' ends with the best title.
    prompts: int
    request_numbers: list[int | None]
    marks: list[str]
    work: list[tuple[int, int]]  # Start, which is 0 if unknown, and duration.
    times: list[int]  # The first and the last.
    last_status: str | None  # Of the last spoken step.
    interrupted: bool
    made: frozenset[int]  # The calls whose edits count.
    tool_ms: int | None
    calls: CallBlock


def refresh_figures(source: Source, session: Session) -> None:
    """Saves the session. Its totals then leave out its subagents, until `refresh_totals`."""
    steps, requests = _STEPS.blocks(session), request_blocks(session)
    first_words = min((block.title for block in steps if block.title), default=("",))[-1]
    session.step_count = sum(block.size for block in steps)
    session.title = session.native_title or first_words or session.folder or session.native_id
    session.prompts = sum(block.prompts for block in steps)
    session.shape = _shape(steps, requests)
    session.ended_in_error = [None, *(b.last_status for b in steps if b.last_status is not None)][-1] == Status.FAILED
    session.interrupted = any(block.interrupted for block in steps)
    _set_calls(session, steps, source.format.records_errors)
    _set_times(session, [*steps, *requests])
    untimed_models = [model for block in requests for quarter, model in block.uses if quarter is None]
    if price_untimed_requests(session, untimed_models):
        requests = request_blocks(session)
    refresh_usage(session, requests)
    refresh_tools(session, [block.calls for block in steps])
    set_totals(session)
    update_object(session, leaving=("source", "native_id", "shares_history"))


def _summarise(rows: list[Any]) -> StepBlock:
    steps = list(map(StepFacts._make, rows))
    own = [step for step in steps if not step.inherited and not step.gone]
    calls = [step for step in own if step.kind == Kind.CALL]
    titled = [step for step in steps if step.summary and step.kind in TITLE_KINDS]
    times = [step.at_ms + (step.duration_ms or 0) for step in own if step.at_ms]
    return StepBlock(
        size=len(steps),
        title=min(map(_title_rank, titled), default=None),
        prompts=sum(step.kind == Kind.PROMPT for step in own),
        request_numbers=[step.request_number for step in own],
        marks=[_MARKS.get(step.kind) or _MARKS.get(step.status, "") for step in own],
        work=[(step.at_ms or 0, step.duration_ms) for step in own if step.duration_ms is not None],
        times=[min([step.at_ms for step in own if step.at_ms]), max(times)] if times else [],
        last_status=next((step.status for step in reversed(own) if step.kind in SPOKEN_KINDS or step.status), None),
        interrupted=Status.INTERRUPTED in {step.status for step in own},
        made=frozenset(call.id for call in calls if call.status in _MADE),
        tool_ms=known_sum(call.duration_ms for call in calls),
        calls=summarise_calls(calls),
    )


_MARKS: dict[str, str] = {Kind.COMPACTION: shape.COMPACTION, Status.FAILED: shape.FAILURE}
_MADE = (Status.OK, Status.UNKNOWN)
_VARIATION = (
    "COALESCE(request_number, 0) * 4 + CASE WHEN inherited THEN 2 ELSE 0 END + CASE WHEN gone THEN 1 ELSE 0 END"
)
_STEPS = Summariser(Step, StepFacts._fields, _VARIATION, _summarise)


def _title_rank(step: StepFacts) -> tuple[bool, int, bool, int, str]:
    return step.depth > 0, TITLE_KINDS.index(step.kind), bool(step.inherited or step.gone), step.id, step.summary


def _shape(steps: Sequence[StepBlock], requests: Sequence[RequestBlock]) -> str:
    sizes: dict[int | None, int | None] = {}
    for block in requests:
        sizes.update(block.context_sizes)
    numbers = chain.from_iterable(block.request_numbers for block in steps)
    return shape.encode_shape(list(map(sizes.get, numbers)), [*chain.from_iterable(block.marks for block in steps)])


def _set_calls(session: Session, blocks: Sequence[StepBlock], records_errors: bool) -> None:
    failures = sum(len(block.calls.failures) for block in blocks)
    session.tool_calls = sum(block.calls.size for block in blocks)
    session.tool_errors = failures if records_errors else None
    session.tool_ms = known_sum(block.tool_ms for block in blocks)
    made = set[int]().union(*(block.made for block in blocks))
    edits = select(
        "SELECT step_id, path, added, removed FROM agent_sessions_fileedit WHERE session_id = %s", [session.pk]
    )
    edits = [edit for edit in edits if edit[0] in made]
    session.files_changed = len({path for _, path, _, _ in edits})
    session.lines_added, session.lines_removed = (sum(edit[column] for edit in edits) for column in (2, 3))


def _set_times(session: Session, blocks: Sequence[StepBlock | RequestBlock]) -> None:
    work = sorted(chain.from_iterable(block.work for block in blocks))
    session.active_ms = _elapsed(work) if work else None
    times = [time for block in blocks for time in block.times]
    times += [to_ms(moment) for moment in (session.recorded_start, session.recorded_end) if moment]
    session.started_at, session.ended_at = from_ms(min(times, default=None)), from_ms(max(times, default=None))
    session.active_at = session.ended_at or session.active_at


def _elapsed(work: Sequence[tuple[int, int]]) -> int:
    """Of work in order. Overlapping work counts once. Work with no start time is taken not to overlap."""
    total = reached = 0
    for start, duration_ms in work:
        if not start:
            total += duration_ms
        elif (end := start + duration_ms) > reached:
            total += duration_ms if start > reached else end - reached
            reached = end
    return total
