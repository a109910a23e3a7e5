"""Reading what one page of a trace shows beyond times: its spans' details, and what its turns cost."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from apps.core.bulk import select_each
from apps.sessions.content import Content
from apps.sessions.display import shown_steps
from apps.sessions.models import Body, Session, Step
from apps.traces.spans import Span, SpanKind
from apps.traces.timeline import Timeline
from apps.usage.models import Request


@dataclass(slots=True)
class Cost:
    microdollars: int = 0
    is_estimate: bool = False  # Any part of it is.

    def add(self, microdollars: int | None, is_estimate: bool) -> None:
        self.microdollars += microdollars or 0
        self.is_estimate |= is_estimate


def load_spans(session: Session, spans: Sequence[Span]) -> list[Span]:
    """Fill in these spans' details. Any that a sync has removed since the timeline was read is left out."""
    steps = Step.objects.in_bulk({span.step_id for span in spans})
    requests = Request.objects.in_bulk({span.request_id for span in spans})
    loaded = []
    for span in spans:
        span.step = steps.get(span.step_id)
        span.request = requests.get(span.request_id)
        if span.request:
            span.name = span.request.model
            span.derived = span.request.derived
            loaded.append(span)
        elif span.step and not span.request_id:
            span.name = span.step.name
            span.summary = span.step.summary
            span.status = span.step.status or None
            span.derived = span.step.derived
            loaded.append(span)
    if session.subagent_count:
        calls = {span.step: span for span in loaded if span.step and span.kind is SpanKind.CALL}
        for shown in shown_steps(session, list(calls)):
            calls[shown.step].subagent = shown.subagent
    return loaded


def turn_costs(session: Session, timeline: Timeline, turns: Iterable[int]) -> dict[int, Cost]:
    """Add up what the whole of each turn cost, with the subagents that it launched."""
    costs: dict[int, Cost] = defaultdict(Cost)
    turn_of = {span.request_id: turn for turn in turns for span in timeline.turns[turn] if span.request_id}
    columns = "recorded_cost_microdollars, estimated_cost_microdollars"
    for pk, recorded, estimate in select_each(Request, columns, list(turn_of)):
        if recorded is None:
            costs[turn_of[pk]].add(estimate, is_estimate=bool(estimate))
        else:
            costs[turn_of[pk]].add(recorded, is_estimate=False)
    if session.subagent_count:
        for child, turn in _launching_turns(session, timeline):
            costs[turn].add(child.total_cost_microdollars, child.total_cost_is_estimate)
    return costs


def _launching_turns(session: Session, timeline: Timeline) -> Iterator[tuple[Session, int]]:
    """Give each priced subagent one turn, so that one which is resumed counts once. 0 stands for no prompt.

    It goes by the call that the subagent names, else by when it began, else by the first call that names it.
    """
    children = session.children.filter(total_cost_microdollars__gt=0)
    turn_of_call = {span.step_id: span.turn for span in timeline.spans if span.step_id and span.kind is SpanKind.CALL}
    named_calls = session.steps.filter(key__in={child.launched_by for child in children} - {""})
    turn_of_key = {key: turn_of_call[pk] for key, pk in named_calls.values_list("key", "pk") if pk in turn_of_call}
    prompts = sorted((span.start_ms, span.turn) for span in timeline.spans if span.opens_turn and span.start_ms)
    unplaced = []
    for child in children:
        turn = turn_of_key.get(child.launched_by)
        if not turn and child.started_at:
            passed = bisect_right(prompts, (child.started_at.timestamp() * 1000, len(timeline.turns)))
            turn = prompts[passed - 1][1] if passed else None
        if turn:
            yield child, turn
        else:
            unplaced.append(child)
    if unplaced:  # This reads every call, so it comes last.
        turn_of_name: dict[str, int] = {}
        for pk, packed in sorted(select_each(Body, "packed_content", list(turn_of_call))):
            turn_of_name.setdefault(Content.unpacked(packed).subagent, turn_of_call[pk])
        for child in unplaced:
            yield child, turn_of_name.get(child.native_id, 0)
