from django import template
from django.template import Context

from apps.outcomes import line
from apps.outcomes.links import step_linker
from apps.outcomes.wording import KIND_WORDS
from apps.sessions.models import Step

register = template.Library()
register.filter("line_version", line.version_of)
register.simple_tag(line.line_of, name="outcome_line")


@register.simple_tag(takes_context=True)
def step_url(context: Context, step: Step) -> str:
    return step_linker(context["request"], context["session"])(step)


@register.filter
def kind_words(kind: str) -> str:
    return KIND_WORDS[kind]
