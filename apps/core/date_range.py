"""Checking the From and To of a filter bar, so that a fault is told beside its field."""

from collections.abc import Mapping
from datetime import date

FIRST_DAY = date(1970, 1, 1)
LAST_DAY = date(9998, 12, 31)


def date_errors(query: Mapping[str, object]) -> dict[str, str]:
    """What is wrong with the parameters `from` and `to`, by name. Either may be empty."""
    days = {name: _day(str(query[name])) for name in ("from", "to") if query.get(name)}
    unreadable = f"Give a date from {FIRST_DAY.year} to {LAST_DAY.year}."
    errors = {name: unreadable for name, day in days.items() if day is None}
    first = days.get("from")
    last = days.get("to")
    if first and last and first > last:
        errors["from"] = "From is after To. Change one of them."
    return errors


def _day(text: str) -> date | None:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return None
    return day if FIRST_DAY <= day <= LAST_DAY else None
