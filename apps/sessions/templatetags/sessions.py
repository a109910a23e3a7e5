"""What the session list and the session pages share: links, the Shape strip, and steps."""

import posixpath

from django import template
from django.template import Context

from apps.sessions import markup, outputs, rows, strips, subagents
from apps.sessions.display import ShownStep, tool_label, values_of
from apps.sessions.folds import Block
from apps.sessions.links import carrying
from apps.sessions.markup import STEPS, StepPage
from apps.sessions.models import Session

register = template.Library()
register.filter("editing_subagents", subagents.editing_subagents)
register.filter("file_name", posixpath.basename)
register.filter("tool_label", tool_label)
register.filter("values_of", values_of)
register.filter("signals", rows.signals)
register.filter("shape_links", strips.shape_links)
register.filter("lines_changed", lambda added, removed: STEPS["lines_changed"](added, removed))
register.filter("step_marks", lambda step: STEPS["marks"](step))
register.filter("with_code_spans", markup.with_code_spans)


@register.simple_tag(takes_context=True)
def carry(context: Context, path: str, **place: object) -> str:
    return carrying(context["request"], path, **place)


@register.simple_tag(takes_context=True)
def step_blocks(context: Context, blocks: list[tuple[Block, list[ShownStep]]], nested: bool) -> str:
    return STEPS["blocks"](blocks, StepPage.of(context["request"], context, nested=bool(nested)))


@register.filter
def without_error_tags(text: str) -> str:
    """For an excerpt, which may hold either tag alone."""
    return text.replace(outputs.ERROR_OPENS, "").replace(outputs.ERROR_CLOSES, "")


@register.filter
def total_tokens(session: Session) -> int | None:
    return sum(filter(None, session.tokens.values())) if session.tokens else None
