"""What a trace repeats for every span. As template nodes it would cost five times as much."""

from typing import Any

from django.utils.safestring import SafeString, mark_safe
from django.utils.text import capfirst

from apps.core.templatetags.formats import UNKNOWN, compact, fill, money, number
from apps.core.templatetags.frame import icon
from apps.sessions.display import tool_label
from apps.stores.records import Status
from apps.traces.drawing import Axis, Bar
from apps.traces.spans import Span, SpanKind
from apps.usage.ledger import RequestFacts


def span_name(span: Span) -> SafeString:
    if span.request:
        return fill('<span>Model</span><span class="clip grow">{}</span>', _gist(span, span.request))
    is_call, label = span.kind is SpanKind.CALL, capfirst(span.name or span.kind)
    label = tool_label(span.name) if is_call else "Context compacted" if span.kind is SpanKind.COMPACTION else label
    markup = fill('<b class="clip">{}</b><span class="clip grow object">{}</span>', label, span.summary)
    if span.status == Status.FAILED:
        return fill('{}<span class="visually-hidden">Failed:</span>{}', icon("close"), markup)
    if span.status == Status.UNANSWERED or (span.status == Status.INTERRUPTED and is_call):
        note = "no result" if span.status == Status.UNANSWERED else "interrupted"
        return fill('{}<span class="meta">{}</span>', markup, note)
    return markup


def _gist(span: Span, request: RequestFacts) -> str:
    gist = span.name
    if tokens := span.tokens:
        gist = f"{compact(span.tokens_in)} in, {compact(tokens['output'])} out{', summed' * request.summed}"
    return f"{gist} · {request.stop_reason}" if request.stop_reason else gist


def request_in_words(span: Span) -> str:
    words = span.name or "Model"
    if tokens := span.tokens:
        classes = ("input", "cache_read", "cache_write", "output")
        words += ": " + ", ".join(f"{tokens[name]:,} {name.replace('_', ' ')}" for name in classes)
    return f"{words}. Stop reason: {span.request.stop_reason}" if span.request and span.request.stop_reason else words


def span_mark(span: Span, bar: Bar | None, axis: Axis | None) -> SafeString:
    """A bar where its length is known, and else a dot."""
    if not bar:
        return SafeString()
    if span.duration_ms is None or not axis:
        return fill('<circle class="{} {}" cx="{}" cy="14" r="3"/>', span.kind, span.status, bar.x)
    markup = '<rect class="{} {}{}" x="{}" width="{}" y="8" height="12" rx="2"/>'
    return fill(markup, span.kind, span.status, " derived" * span.derived, bar.x, bar.width)


def token_stack(column: dict[str, Any], width: str) -> SafeString:
    markup = '<rect class="series-{}" x="{}" width="{}" y="{}" height="{}"/>'
    parts = (fill(markup, name, column["x"], width, *extent) for name, *extent in column["parts"])
    return mark_safe("".join(parts))


def request_cells(request: RequestFacts) -> SafeString:
    recorded = request.recorded_cost_microdollars
    counts = (request.input_tokens, request.cache_read_tokens, request.cache_write_tokens, request.output_tokens)
    return fill(
        "<td>{}{}</td>" + '<td class="num">{}</td>' * 5 + "<td>{}</td>",
        request.model or UNKNOWN,
        " (several requests)" * request.summed,
        *map(number, counts),
        money(request.estimated_cost_microdollars, True) if recorded is None else money(recorded),
        request.stop_reason or UNKNOWN,
    )
