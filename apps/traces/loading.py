"""Reading what one page of a trace shows beyond times: its spans' details."""

from collections.abc import Sequence

from apps.sessions.display import steps_with_content
from apps.sessions.models import Session, Step
from apps.traces.spans import Span, SpanKind
from apps.usage.models import Request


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
            span.summary = span.step.summary
            span.derived = span.step.derived
            loaded.append(span)
    if session.subagent_count:
        calls = {span.step: span for span in loaded if span.step and span.kind is SpanKind.CALL}
        for shown in steps_with_content(session, list(calls)):
            calls[shown.step].subagent = shown.subagent
    return loaded
