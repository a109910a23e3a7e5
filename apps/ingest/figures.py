"""A session's figures. They are always computed from its stored rows, so the order of changes cannot matter.

To add one, write a function over the steps and call it in `refresh_figures`.
"""

from collections import Counter
from collections.abc import Sequence

from apps.core.times import from_ms, to_ms
from apps.ingest import naming
from apps.ingest.signals import set_signals
from apps.ingest.steps import StoredStep, stored_steps
from apps.ingest.tool_figures import refresh_errors, refresh_tools
from apps.lib.intervals import Interval, elapsed_ms, waited_ms
from apps.sessions import shape
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.records import Kind, Status
from apps.usage.estimates import price_untimed_requests
from apps.usage.figures import known_sum
from apps.usage.ledger import RequestFacts, request_facts
from apps.usage.request_figures import refresh_usage
from apps.usage.totals import set_totals

_SHAPE_MARKS: dict[str, str] = {Kind.COMPACTION: shape.COMPACTION, Status.FAILED: shape.FAILURE}
_SET_BY_OTHERS = ("shares_history", "visibility", "withheld", "copy_of", "is_duplicate")  # As when a relative arrives.
_NOT_SAVED = ("id", "source", "native_id", *_SET_BY_OTHERS)
_SAVED = [field.name for field in Session._meta.fields if field.name not in _NOT_SAVED]


def refresh_figures(source: Source, session: Session) -> None:
    """Compute a session's figures and rollups, and save it. Its totals lack its subagents until `refresh_totals`."""
    all_steps = stored_steps(session)
    all_requests = request_facts(session)
    steps = [step for step in all_steps if not step.inherited and not step.gone]
    requests = [request for request in all_requests if not request.inherited]
    calls = [step for step in steps if step.kind == Kind.CALL]
    kinds = Counter(step.kind for step in steps)
    outcomes = Counter(call.status for call in calls)

    session.step_count = len(all_steps)
    session.shape = shape_of(steps, all_requests)
    session.prompts = kinds[Kind.PROMPT]
    session.tool_calls = len(calls)
    session.tool_errors = outcomes[Status.FAILED] if source.format.records_errors else None
    session.tool_denials = outcomes[Status.DENIED] if source.format.records_errors else None
    session.tool_ms = known_sum(call.duration_ms for call in calls)
    session.active_ms = active_ms(steps, requests)
    waits = [(call.at_ms, call.waiting_ms) for call in calls if call.waiting_ms is not None]
    session.waiting_ms = waited_ms(waits, is_timed=session.active_ms is not None)
    _set_times(session, steps, requests)
    _set_edits(session)
    session.is_stub = naming.is_stub(session, source.format, all_steps)
    session.title = naming.title_of(session, source.format, all_steps)

    price_untimed_requests(session, requests)
    refresh_usage(session, requests)
    refresh_tools(session, calls)
    set_signals(session, steps, calls, same_calls=refresh_errors(session, calls))
    set_totals(session)
    session.save(update_fields=_SAVED)


def active_ms(steps: Sequence[StoredStep], requests: Sequence[RequestFacts]) -> int | None:
    """Return how long a model or a tool was at work."""
    work: list[Interval] = [(step.work_start_ms, step.duration_ms) for step in steps if step.duration_ms is not None]
    work += [(request.start_ms, request.duration_ms) for request in requests]
    return elapsed_ms(work)


def shape_of(steps: Sequence[StoredStep], requests: Sequence[RequestFacts]) -> str:
    sizes: dict[int | None, int | None] = {request.number: request.context_size for request in requests}
    marks = [_SHAPE_MARKS.get(step.kind) or _SHAPE_MARKS.get(step.status, "") for step in steps]
    return shape.encode_shape([sizes.get(step.request_number) for step in steps], marks)


def _set_times(session: Session, steps: Sequence[StoredStep], requests: Sequence[RequestFacts]) -> None:
    times = [request.at_ms for request in requests if request.at_ms]
    for step in steps:
        if step.at_ms:
            times += (step.at_ms, step.at_ms + (step.waiting_ms or 0) + (step.duration_ms or 0))
    times += map(to_ms, filter(None, [session.recorded_start, session.recorded_end]))
    session.started_at = from_ms(min(times, default=None))
    session.ended_at = from_ms(max(times, default=None))
    session.active_at = session.ended_at or session.active_at


def _set_edits(session: Session) -> None:
    edits = list(session.file_edits.made().values_list("path", "added", "removed")) if session.tool_calls else []
    session.files_changed = len({path for path, _, _ in edits})
    session.lines_added = sum(added for _, added, _ in edits)
    session.lines_removed = sum(removed for _, _, removed in edits)
