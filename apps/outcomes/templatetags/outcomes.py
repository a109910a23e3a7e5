from urllib.parse import urlencode

from django import template
from django.template import Context

from apps.outcomes import line
from apps.outcomes.excerpts import excerpt_of, gist_of
from apps.outcomes.summary import Said
from apps.outcomes.wording import KIND_WORDS, VERDICTS
from apps.sessions.links import carrying, session_url
from apps.sessions.models import Step
from apps.stores.records import Kind

WHOLE_PROMPT_CHARACTERS = 200
NO_TEXT = "A prompt with no text"

register = template.Library()
register.filter("excerpt", excerpt_of)
register.filter("reply_gist", gist_of)
register.filter("line_version", line.version_of)
register.simple_tag(line.line_of, name="outcome_line")


@register.simple_tag(takes_context=True)
def step_url(context: Context, step: Step) -> str:
    """Link to a step in its transcript. A review queue is the session's, so it does not follow into a subagent."""
    url = session_url(step.session_id)
    if step.session_id == context["session"].pk:
        return carrying(context["request"], url, step=step.key)
    return f"{url}?{urlencode({'step': step.key})}"


@register.filter
def heading(prompt: Said) -> str:
    """Give a short prompt whole, and of a long one or a plan the line that says what it asks."""
    if len(prompt.text) <= WHOLE_PROMPT_CHARACTERS and prompt.step.kind != Kind.COMMAND:
        return " ".join(prompt.text.split()) or NO_TEXT
    return prompt.step.summary or NO_TEXT


@register.filter
def kind_words(kind: str) -> str:
    return KIND_WORDS[kind]


@register.filter
def verdict(passed: bool | None) -> str:
    return VERDICTS[passed]
