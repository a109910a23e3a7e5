"""What the session list and the session pages share: links, the Shape strip, and steps."""

import posixpath
import re
from itertools import groupby
from typing import Any

from django import template
from django.template import Context
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from apps.sessions import shape
from apps.sessions.display import tool_label, values_of
from apps.sessions.filters import SIGNALS, signals_of
from apps.sessions.links import carrying
from apps.sessions.marking import marked
from apps.sessions.models import Session

register = template.Library()
register.filter("file_name", posixpath.basename)
register.filter("marked", marked)
register.filter("tool_label", tool_label)
register.filter("values_of", values_of)

FLAT_HEIGHT = 2
FAILURE_SIGNALS = ("repeated_failures", "ended_in_error")


@register.simple_tag(takes_context=True)
def carry(context: Context, path: str, **place: object) -> str:
    return carrying(context["request"], path, **place)


@register.filter
def shape_strip(session: Session) -> SafeString:
    """96 by 16 px. A short session's columns are wider, up to a limit, so that length still shows."""
    columns = shape.decode_shape(session.shape)
    width = min(4.0, shape.COLUMNS / max(1, len(columns)))
    bars, crosses, at, last_cross = [], [], 0, -shape.COLUMNS * 1.0
    for (level, mark), run in groupby(columns):
        count, height = len(list(run)), round(level * 16 / 9) or FLAT_HEIGHT
        if mark == shape.PLAIN:
            bars.append(f"M{at * width:.4g} 16v-{height}h{count * width:.4g}v{height}z")
        for column in range(at, at + count) if mark == shape.FAILURE else ():
            if (x := min(max((column + 0.5) * width - 2, 0.5), 91.5)) - last_cross >= 6:
                crosses.append(f"M{x:.4g} 10l4 5m0-5l-4 5")
                last_cross = x
        at += count
    markup = '<svg class="shape" viewBox="0 0 96 16" role="img" aria-label="{} steps"><path d="{}"/>'
    markup += '<path class="crosses" d="{}"/></svg>'
    return format_html(markup, session.step_count, "".join(bars), "".join(crosses))


@register.filter
def shape_columns(session: Session) -> list[dict[str, Any]]:
    """For the wide strip, in percent of its size."""
    columns = shape.decode_shape(session.shape)
    width = 100 / max(len(columns), shape.COLUMNS // 4)
    marks = {shape.FAILURE: "failure", shape.COMPACTION: "compaction"}
    return [
        {
            "x": f"{at * width:.3f}%",
            "middle": f"{(at + 0.5) * width:.3f}%",
            "width": f"{width:.3f}%",
            "y": f"{100 - (level * 10 or 15)}%",
            "mark": marks.get(mark, ""),
        }
        for at, (level, mark) in enumerate(columns)
    ]


@register.filter
def signals(session: Session) -> list[tuple[str, str, str]]:
    """What is unusual about a session: each signal's name, its words and its tone."""
    words = {name: label.lower() for name, (label, _) in SIGNALS.items()}
    words["repeated_failures"] = f"same call failed {session.repeated_failures:,} times"
    return [(name, words[name], "bad" if name in FAILURE_SIGNALS else "warn") for name in signals_of(session)]


@register.filter
def with_code_spans(text: str) -> SafeString:
    """What a person typed keeps its spacing and punctuation, which Markdown would not. Only backticks mean code."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def total_tokens(session: Session) -> int | None:
    return sum(filter(None, session.tokens.values())) if session.tokens else None
