"""Between datetimes, the epoch milliseconds that the large tables store, and named time zones."""

from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.utils import timezone

from apps.lib.errors import Invalid

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def from_ms(time_ms: int | None) -> datetime | None:
    return None if time_ms is None else EPOCH + time_ms * MILLISECOND


def to_ms(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND


def zone_named(name: str | None) -> tzinfo:
    """A request's `tz`, or without one the viewer's own."""
    try:
        return ZoneInfo(name) if name else timezone.get_current_timezone()
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Invalid("tz", "Not a known time zone. Use a name such as Europe/Berlin.") from None
