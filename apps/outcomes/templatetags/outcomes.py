from urllib.parse import urlencode

from django import template
from django.template import Context
from django.utils.text import Truncator

from apps.outcomes import line
from apps.outcomes.excerpts import excerpt_of, gist_of
from apps.outcomes.summary import Said
from apps.outcomes.wording import KIND_WORDS, VERDICTS
from apps.sessions.links import carrying, session_url
from apps.sessions.models import Step

HEADING_CHARACTERS = 220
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
    """Give a prompt's opening. Of a plan, a command or a pasted log, give the line that says what it asks."""
    opening = " ".join(prompt.text[: 4 * HEADING_CHARACTERS].split())
    if opening.startswith(prompt.step.summary.removesuffix("…")):
        return Truncator(opening).chars(HEADING_CHARACTERS) or NO_TEXT
    return prompt.step.summary


@register.filter
def kind_words(kind: str) -> str:
    return KIND_WORDS[kind]


@register.filter
def verdict(passed: bool | None) -> str:
    return VERDICTS[passed]
