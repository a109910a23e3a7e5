"""Refusing a new session that its source's retention period would take at once."""

from apps.core.templatetags.formats import counted
from apps.core.times import to_ms
from apps.lib.errors import Conflict
from apps.purge.removal import cutoff_of
from apps.sources.models import Source


def check_not_too_old(source: Source, last_active_ms: float | None) -> None:
    """An unknown time counts as now."""
    if not source.retention_days or not last_active_ms:
        return
    if last_active_ms < to_ms(cutoff_of(source.retention_days)):
        period = counted(source.retention_days, "day")
        raise Conflict(f"It is older than the {period} for which {source} keeps sessions. Raise that period first.")
