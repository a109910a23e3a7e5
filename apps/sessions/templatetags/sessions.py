"""What the session list and the session pages share: links, signals and the Shape strip."""

import posixpath

from django import template
from django.template import Context

from apps.sessions import outputs, resume_commands, rows, strips, subagents
from apps.sessions.links import carrying
from apps.sessions.models import Session
from apps.sessions.values import labelled_values

register = template.Library()
register.filter("editing_subagents", subagents.editing_subagents)
register.filter("file_name", posixpath.basename)
register.filter("is_for_powershell", resume_commands.is_for_powershell)
register.filter("labelled_values", labelled_values)
register.filter("resume_command", resume_commands.resume_command)
register.filter("signals", rows.worded_signals)
register.filter("wide_columns", strips.wide_columns)


@register.simple_tag(takes_context=True)
def carry(context: Context, path: str, **place: object) -> str:
    return carrying(context["request"], path, **place)


@register.filter
def without_error_tags(text: str) -> str:
    """Remove the tags around an error from an excerpt, which may hold either alone."""
    return text.replace(outputs.ERROR_OPENS, "").replace(outputs.ERROR_CLOSES, "")


@register.filter
def total_tokens(session: Session) -> int | None:
    return sum(filter(None, session.tokens.values())) if session.tokens else None
