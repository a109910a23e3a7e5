"""Refusing a new session that Tracedesk would write and then lose sight of."""

from apps.core.templatetags.formats import counted
from apps.core.times import to_ms
from apps.sources.models import Source
from apps.stores.errors import Conflict
from apps.sync.purge import cutoff_of


def check_takes_real_work(source: Source) -> None:
    if source.sample:
        raise Conflict(f"{source} is deleted with the sample data, so it takes no work of your own.")


def check_not_too_old(source: Source, last_active_ms: float | None) -> None:
    """Refuse a session that retention would remove at once. An unknown time counts as now."""
    if not source.retention_days or not last_active_ms:
        return
    if last_active_ms < to_ms(cutoff_of(source.retention_days)):
        period = counted(source.retention_days, "day")
        raise Conflict(f"It is older than the {period} for which {source} keeps sessions. Raise that period first.")
