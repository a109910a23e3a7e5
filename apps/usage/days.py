"""Between quarter hours, which the rollups hold, and the days of a time zone."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from django.db.models import BigIntegerField, Case, ExpressionWrapper, F, Value, When

from apps.core.times import EPOCH, to_ms
from apps.usage.models import QUARTER_MS

QUARTER = timedelta(milliseconds=QUARTER_MS)
QUARTERS_A_DAY = 96
DAY = timedelta(days=1)


def first_quarter(day: date, zone: tzinfo) -> int:
    return to_ms(datetime.combine(day, time(), zone)) // QUARTER_MS


def day_of(number: int | None) -> date | None:
    return None if number is None else EPOCH.date() + number * DAY


def day_number(zone: tzinfo, utc_days: Iterable[int]) -> Any:
    """SQL for the local day of a row's `quarter`, counted from the epoch. It is right within these UTC days."""
    changes: list[When] = []
    offset = None
    for day in sorted(utc_days):
        quarters = range(day * QUARTERS_A_DAY, (day + 1) * QUARTERS_A_DAY)
        if offset is None:
            offset = _offset(quarters[0], zone)
        if _offset(quarters[0], zone) == _offset(quarters[-1], zone) == offset:
            continue
        for quarter in quarters:
            if (then := _offset(quarter, zone)) != offset:
                changes.append(When(quarter__lt=quarter, then=Value(offset)))
                offset = then
    local = F("quarter") + Case(*changes, default=Value(offset or 0))
    return ExpressionWrapper(local / QUARTERS_A_DAY, BigIntegerField())


def _offset(quarter: int, zone: tzinfo) -> int:
    return ((EPOCH + quarter * QUARTER).astimezone(zone).utcoffset() or timedelta()) // QUARTER
