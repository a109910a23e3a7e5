"""A session as one HTML file that makes no request and runs no script, drawn by the transcript's own templates."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from apps.accounts.models import User
from apps.exports.rows import descendants_of
from apps.exports.summary import summary_of
from apps.sessions.display import load_outputs, shown_steps
from apps.sessions.models import Session
from apps.sessions.windows import WINDOW_STEPS, steps_between

STYLESHEETS = ("tokens", "components", "prose", "steps", "exports")
STEPS_GO_HERE = "<!-- steps -->"


def write(session: Session, user: User, with_subagents: bool = False) -> Iterator[str]:
    children = list(descendants_of(session)) if with_subagents else []
    context = {"session": session, "styles": _styles()}
    head, _, foot = render_to_string("exports/session.html", context).partition(STEPS_GO_HERE)
    yield head
    for each in (session, *children):
        context = {"session": each, "summary": summary_of(each, user, with_subagents), "is_first": each is session}
        yield render_to_string("exports/_heading.html", context | {"children": children})
        yield from standalone_steps(each)
    yield foot


def standalone_steps(session: Session) -> Iterator[str]:
    """Draw every step whole, as HTML that needs no server or script."""
    context = {"q": "", "nested": False, "standalone": True, "notes": None}
    for first in range(1, session.step_count + 1, WINDOW_STEPS):
        for shown in shown_steps(session, list(steps_between(session, first, first + WINDOW_STEPS - 1))):
            shown.whole = True
            load_outputs([shown])
            yield render_to_string("sessions/step.jinja", {"shown": shown, **context}, using="jinja2")


@cache
def _styles() -> SafeString:
    paths = (Path(str(finders.find(f"css/{name}.css"))) for name in STYLESHEETS)
    return mark_safe("".join(path.read_text(encoding="utf-8") for path in paths))
