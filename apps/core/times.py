"""Between datetimes and the epoch milliseconds that the large tables store."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def from_ms(time_ms: int | None) -> datetime | None:
    return None if time_ms is None else EPOCH + time_ms * MILLISECOND


def to_ms(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND
