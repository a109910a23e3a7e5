"""How figures read on every page. `–` is unknown and `~` is derived or estimated."""

import re
from datetime import datetime, timedelta

from django import template
from django.template.defaultfilters import date
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from apps.core import diffs
from apps.core.colouring import highlight
from apps.core.markdown import render_markdown
from apps.core.times import from_ms

register = template.Library()
register.filter("markdown", render_markdown)
register.filter("highlight", highlight)

UNKNOWN = "–"


@register.filter
def diff_table(hunks: str) -> SafeString:
    return diffs.diff_table(diffs.diff_rows(hunks))


@register.filter
def with_code_spans(text: str) -> SafeString:
    """Mark what is in backticks as code. The rest keeps its spacing and punctuation, which Markdown would not."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def number(value: int | None) -> str:
    return UNKNOWN if value is None else f"{value:,}"


@register.filter
def compact(value: int | None) -> str:
    """950, 4.2k, 412k, 1.2M."""
    if value is None:
        return UNKNOWN
    for unit, size in (("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if value >= size * 0.9995:
            scaled = value / size
            return f"{scaled:.0f}{unit}" if scaled >= 9.95 else f"{scaled:.1f}".removesuffix(".0") + unit
    return str(value)


@register.filter
def money(microdollars: int | None, estimated: object = False) -> str:
    if microdollars is None:
        return UNKNOWN
    if 0 < microdollars < 10_000:
        return "<$0.01"
    cents = (round(microdollars) + 5_000) // 10_000
    return f"{'~' if estimated else ''}${cents // 100:,}.{cents % 100:02}"


@register.filter
def duration(duration_ms: float | None, derived: object = False) -> str:
    """380ms, 4.1s, 38s, 2m 05s, 2h 15m."""
    if duration_ms is None:
        return UNKNOWN
    seconds, minutes = round(duration_ms / 1000), round(duration_ms / 60_000)
    if duration_ms < 999.5:
        text = f"{duration_ms:.0f}ms"
    elif duration_ms < 9_950:
        text = f"{duration_ms / 1000:.1f}s"
    elif seconds < 60:
        text = f"{seconds}s"
    elif seconds < 3600:
        text = f"{seconds // 60}m {seconds % 60:02}s"
    else:
        text = f"{minutes // 60:,}h {minutes % 60:02}m"
    return f"~{text}" if derived else text


@register.filter
def percent(share: float | None) -> str:
    if share is None:
        return UNKNOWN
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


@register.filter
def counted(value: int, noun: str) -> str:
    """`3|counted:"file"` is "3 files"; `3|counted:"person,people"` gives the plural."""
    singular, _, plural = noun.partition(",")
    return f"{value:,} {singular if value == 1 else plural or singular + 's'}"


@register.filter
def shorten(path: str, length: int = 60) -> str:
    """Cuts the middle, since both ends of a path matter."""
    return path if len(path) <= length else f"{path[: length // 3]}…{path[length // 3 + 1 - length :]}"


@register.filter
def when(moment: datetime | int | None, pattern: str = "") -> str:
    """A datetime or epoch ms: relative under a day unless a date pattern is given, and exact on hover."""
    if isinstance(moment, int):
        moment = from_ms(moment)
    if moment is None:
        return UNKNOWN
    local = timezone.localtime(moment)
    text = date(local, pattern) if pattern else _relative(local)
    exact = f"{local.day} {local:%b %Y, %H:%M:%S %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(timespec="seconds"), exact, text)


def _relative(local: datetime) -> str:
    now = timezone.localtime()
    if not timedelta(seconds=-5) < now - local < timedelta(days=1):
        return date(local, "j M, H:i" if local.year == now.year else "j M Y")
    seconds = max(0, int((now - local).total_seconds()))
    if seconds < 60:
        return f"{seconds}s ago" if seconds > 1 else "just now"
    return f"{seconds // 60}m ago" if seconds < 3600 else f"{seconds // 3600}h ago"
