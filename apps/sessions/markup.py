"""Steps as HTML, through the macros of `sessions/steps.jinja`."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import quote

from django.http import HttpRequest
from django.template import Context
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from apps.core.macros import Macros
from apps.core.markdown import render_markdown
from apps.core.templatetags import formats, frame
from apps.core.templatetags.formats import fill
from apps.sessions.display import ShownStep, load_outputs, shown_steps
from apps.sessions.marking import marked
from apps.sessions.models import Session
from apps.sessions.windows import WINDOW_STEPS, steps_between
from apps.stores.records import Kind

Place = Literal["actions", "margin"]
Part = Callable[[Context, ShownStep], SafeString]

_PARTS: dict[Place, list[Part]] = {"actions": [], "margin": []}
_IN_MARKDOWN = frozenset({Kind.REPLY, Kind.THINKING, Kind.COMPACTION, Kind.LESSON, Kind.TASK})


@dataclass(frozen=True, slots=True)
class StepPage:
    """Where steps are drawn."""

    quoted_q: str = ""  # The search that led here.
    context: Context | None = None  # Of a transcript, where other apps add to each step.
    nested: bool = False  # Inside a call, a side panel or a page of its own.
    standalone: bool = False  # In a file that needs no server.

    @classmethod
    def of(cls, request: HttpRequest, context: Context | None = None, *, nested: bool = True) -> Self:
        return cls(quote(request.GET.get("q", ""), safe=""), context, nested)

    def parts(self, place: Place, shown: ShownStep) -> SafeString:
        return SafeString("".join([part(self.context, shown) for part in _PARTS[place]]) if self.context else "")


def step_part(place: Place) -> Callable[[Part], Part]:
    """Lets a higher app's template library add HTML to every step. A slot's template would take a tenth of the page."""

    def register(part: Part) -> Part:
        _PARTS[place].append(part)
        return part

    return register


def standalone_steps(session: Session) -> Iterator[str]:
    """Every step as HTML that needs no server or script, only `tokens`, `components`, `prose` and `steps.css`."""
    for first in range(1, session.step_count + 1, WINDOW_STEPS):
        for shown in shown_steps(session, list(steps_between(session, first, first + WINDOW_STEPS - 1))):
            shown.whole = True
            load_outputs([shown])
            yield STEPS["step"](shown, StepPage(standalone=True))


def step_text(shown: ShownStep) -> str:
    kind, text = shown.step.kind, shown.text
    if not text:
        markup = fill('<p class="muted">The store does not hold this text.</p>' if kind == Kind.THINKING else "")
    elif kind in _IN_MARKDOWN or (kind == Kind.PROMPT and "```" in text):
        markup = fill('<div class="prose">{}</div>', render_markdown(text))
    elif kind == Kind.PROMPT:
        markup = fill('<div class="prose typed">{}</div>', with_code_spans(text))
    else:
        markup = fill('<p class="typed">{}</p>' if kind == Kind.NOTICE else '<pre class="code wrap">{}</pre>', text)
    return marked(markup, shown.terms)


def with_code_spans(text: str) -> SafeString:
    """What a person typed keeps its spacing and punctuation, which Markdown would not. Only backticks mean code."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html.escape(text)))


STEPS = Macros(
    "sessions/steps.jinja",
    {
        **formats.register.filters,
        "file_size": filesizeformat,
        "icon": frame.icon,
        "marked": marked,
        "step_text": step_text,
        "url": lambda name, *values: reverse(name, args=values),
    },
)
