"""Config changes as flags on the usage chart."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django import template
from django.utils import timezone

from apps.configs.models import Revision
from apps.effect.changes import changes_in
from apps.effect.sides import effect_url
from apps.usage.chart import Bar
from apps.usage.scope import Scope

ROW_HEIGHT = 24
MAX_ROWS = 3  # The list below the flags has the rest of a busy day.

register = template.Library()


class Flag(NamedTuple):
    revision: Revision
    x: float
    y: int | None


class Flags(NamedTuple):
    items: list[Flag]  # Newest first.
    height: int


@register.filter
def change_url(revision: Revision) -> str:
    """Link to a revision's effect. A removal has no sessions to compare, so it leads to the history."""
    return revision.get_absolute_url() if revision.is_removal else effect_url(revision)


@register.simple_tag
def config_flags(days: Sequence[Bar], scope: Scope) -> Flags:
    across = {bar.day: bar.x for bar in days}
    flags = []
    rows: Counter[float] = Counter()
    for revision in reversed(changes_in(scope.between(days[0].day, days[-1].day))):
        x = across[timezone.localdate(revision.effective_at, scope.zone)]
        flags.append(Flag(revision, x, rows[x] * ROW_HEIGHT if rows[x] < MAX_ROWS else None))
        rows[x] += 1
    return Flags(flags, min(max(rows.values(), default=0), MAX_ROWS) * ROW_HEIGHT)
