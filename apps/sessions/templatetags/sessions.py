"""What the session list and the session pages share: links, the Shape strip, and steps."""

import posixpath

from django import template
from django.template import Context

from apps.sessions import markup, rows, strips
from apps.sessions.display import tool_label, values_of
from apps.sessions.links import carrying
from apps.sessions.marking import marked
from apps.sessions.models import Session

register = template.Library()
register.filter("file_name", posixpath.basename)
register.filter("marked", marked)
register.filter("tool_label", tool_label)
register.filter("values_of", values_of)
register.filter("signals", rows.signals)
register.filter("shape_links", strips.shape_links)
register.filter("call_row", markup.call_row)
register.filter("labelled", markup.labelled)
register.filter("step_links", markup.step_links)
register.filter("unopened_body", markup.unopened_body)
register.filter("lines_changed", markup.lines_changed)
register.filter("shut_call", markup.shut_call)
register.filter("step_attributes", markup.step_attributes)
register.filter("step_marks", markup.step_marks)
register.filter("step_text", markup.step_text)
register.filter("with_code_spans", markup.with_code_spans)


@register.simple_tag(takes_context=True)
def carry(context: Context, path: str, **place: object) -> str:
    return carrying(context["request"], path, **place)


@register.filter
def total_tokens(session: Session) -> int | None:
    return sum(filter(None, session.tokens.values())) if session.tokens else None
