"""The lines that a page repeats fifty times or more. As template nodes they would cost five times as much."""

import html
import re
from collections.abc import Iterable, Sequence

from django.utils.safestring import SafeString, mark_safe

from apps.core.markdown import highlight, render_markdown
from apps.core.templatetags.formats import counted, duration, fill, money
from apps.core.templatetags.frame import icon
from apps.sessions.display import ShownStep, Value
from apps.sessions.marking import marked
from apps.sessions.models import Step
from apps.stores.calls import Verb
from apps.stores.records import Kind, Status

_IN_MARKDOWN = frozenset({Kind.REPLY, Kind.THINKING, Kind.COMPACTION, Kind.LESSON, Kind.TASK})
_GONE = (
    '<span class="badge" title="The store has dropped this step, and Tracedesk has kept it">'
    "No longer in the store</span>"
)
_INHERITED = '<span class="badge" title="Copied from another session, and counted there">Inherited</span>'
_REWOUND = '<span class="badge">Rewound</span>'


def step_attributes(shown: ShownStep, nested: bool) -> SafeString:
    step = shown.step
    states = " lit" * (shown.lit and not nested) + " apart" * shown.is_apart
    markup = 'class="step {}-step {}{}" id="step-{}" data-depth="{}" data-step-key="{}" data-row'
    markup += "" if nested else f' data-position="{step.position}"'
    return fill(markup, step.kind, step.status, states, step.id, step.depth, step.key)


def step_marks(step: Step, folded: bool = False) -> SafeString:
    """Why a step stands apart from the session's own. A fold says for itself that it was rewound."""
    return mark_safe(_GONE * step.gone + _INHERITED * step.inherited + _REWOUND * (step.undone and not folded))


def call_row(shown: ShownStep) -> SafeString:
    step = shown.step
    return fill(
        '<summary class="step-row" data-key="Enter">{} <span class="verb clip" title="{}">{}</span>'
        '<span class="clip grow object{}">{}</span> {} {}</summary>',
        icon("close" if step.status == Status.FAILED else "chevron"),
        step.name,
        marked(html.escape(shown.label), shown.words),
        " words" * (shown.verb is Verb.SUBAGENT),
        marked(html.escape(step.summary), shown.words),
        step_marks(step, shown.folded),
        mark_safe(" ".join(_results(shown))),
    )


def shut_call(shown: ShownStep, quoted_q: str) -> SafeString:
    return fill("<details>{}{}</details>", call_row(shown), unopened_body(shown, quoted_q))


def _results(shown: ShownStep) -> Iterable[SafeString]:
    if child := shown.subagent:
        cost = child.total_cost_microdollars
        spent = "" if cost is None else f" · {money(cost, child.total_cost_is_estimate)}"
        yield fill('<span class="outcome wide-only">{}{}</span>', counted(child.step_count, "step"), spent)
    if shown.content.images:
        yield fill('<span class="outcome">{}</span>', counted(shown.content.images, "image"))
    if outcome := shown.outcome:
        yield fill('<span class="outcome verdict">{}</span>', outcome)
    elif lines := shown.lines_changed:
        yield lines_changed(*lines)
    if shown.step.duration_ms is not None:
        yield fill('<span class="took">{}</span>', duration(shown.step.duration_ms, shown.step.derived))


def lines_changed(added: int, removed: int) -> SafeString:
    plus = f'<span class="good">+{added:,}</span>' if added or not removed else ""
    minus = f' <span class="bad">−{removed:,}</span>' if removed else ""
    return mark_safe(f'<span class="lines-changed">{plus}{minus}</span>')


def step_text(shown: ShownStep) -> SafeString:
    kind, text = shown.step.kind, shown.text
    if not text:
        markup = '<p class="muted">The store does not hold this text.</p>' if kind == Kind.THINKING else ""
    elif kind in _IN_MARKDOWN or (kind == Kind.PROMPT and "```" in text):
        markup = fill('<div class="prose">{}</div>', render_markdown(text))
    elif kind == Kind.PROMPT:
        markup = fill('<div class="prose typed">{}</div>', with_code_spans(text))
    else:
        markup = fill('<p class="typed">{}</p>' if kind == Kind.NOTICE else '<pre class="code wrap">{}</pre>', text)
    return marked(markup, shown.words)


def labelled(values: Sequence[Value]) -> SafeString:
    block = '<div class="block"><dt>{}</dt><dd><pre class="code wrap">{}</pre></dd></div>'
    items = "".join(
        fill(block, value.name, highlight(value.text, value.language))
        if value.is_block or value.language
        else fill("<div><dt>{}</dt><dd>{}</dd></div>", value.name, value.text)
        for value in values
    )
    return mark_safe(f'<dl class="step-values">{items}</dl>' if items else "")


def step_links(shown: ShownStep) -> SafeString:
    copy = fill('<a class="button quiet small" href="{}" data-copy data-key="y">Copy link</a>', shown.url)
    return copy + fill('<a class="button quiet small" href="{}">Raw record</a>', shown.raw_url)


def unopened_body(shown: ShownStep, quoted_q: str) -> SafeString:
    """Stands for a step's body until its row is opened."""
    markup = (
        '<div class="step-body" hx-get="{0}&amp;q={1}" hx-trigger="toggle once from:closest details"'
        ' hx-swap="outerHTML"><a class="without-js" href="{0}">Open this step</a></div>'
    )
    return fill(markup, shown.body_url, quoted_q)


def with_code_spans(text: str) -> SafeString:
    """What a person typed keeps its spacing and punctuation, which Markdown would not. Only backticks mean code."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html.escape(text)))
