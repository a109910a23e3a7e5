"""Taking typed values out of JSON that nobody validated. What does not fit is unknown."""

from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import msgspec

from apps.stores.records import Tokens

MAX_COUNT = 10**13  # Leaves room to add many up in a 64-bit column, and to add one to a time.
LATEST_TIME_MS = 32_503_680_000_000  # The year 3000.
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

# While a unit is read: the values that could not be read, by what was expected. `checking` reports them.
UNREADABLE: ContextVar[dict[str, dict[str, None]]] = ContextVar("unreadable")

_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def dig(value: Any, *keys: str) -> Any:
    """Follow keys down nested objects. None if a key is missing or a value on the way is not an object."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def text_or_json(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def joined(separator: str, *texts: str | None) -> str:
    """Join the texts that are not empty."""
    return separator.join(filter(None, texts))


def filled(facts: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the facts that have no value."""
    return {label: value for label, value in facts.items() if value}


def label_by_prefix(text: str, labels: Mapping[str, str]) -> str | None:
    """Return the label of the first prefix that the text starts with, after any white space."""
    start = text.lstrip()
    return next((labels[prefix] for prefix in labels if start.startswith(prefix)), None)


def as_count(value: Any, scale: int = 1) -> int | None:
    """Read a number that cannot be negative, times `scale`: 1,000 turns seconds into ms."""
    if type(value) is int and 0 <= value * scale <= MAX_COUNT:
        return value * scale
    number = _number(value)
    if number is not None and 0 <= number * scale <= MAX_COUNT:
        return round(number * scale)
    if _says_something(value):
        note_unreadable("a count or an amount that can be read", value)
    return None


def counts_in(usage: Any, *names: str) -> list[int]:
    """Read these members of an object as counts, with 0 for those that it lacks."""
    fields = as_object(usage)
    return [as_count(fields.get(name)) or 0 for name in names]


def as_tokens(usage: Any, *, cache_read: str) -> Tokens | None:
    """Read usage whose `input_tokens` include the cache's. Stores differ in their name for what was read from it."""
    names = ("input_tokens", "output_tokens", cache_read, "cache_creation_tokens")
    if all(as_count(dig(usage, name)) is None for name in names):
        return None
    total_input, output, read, written = counts_in(usage, *names)
    return Tokens(max(0, total_input - read - written), output, read, written)


def as_time(value: Any, scale: int = 1) -> int | None:
    """Read epoch ms from an ISO 8601 string (UTC unless it says otherwise) or from an epoch number times `scale`."""
    time = _iso_time(value)
    if time is None:
        time = _epoch_time(value, scale)
    if time is not None and 1 <= time < LATEST_TIME_MS:
        return round(time)
    if time != 0 and _says_something(value):
        note_unreadable("a time between 1970 and 2999, written like 2026-09-01T09:00:00Z", value)
    return None


def elapsed(start: int | None, end: int | None) -> int | None:
    if start is None or end is None or end < start:
        return None
    return end - start


def as_flag(value: Any) -> bool | None:
    if value is None or type(value) is bool:
        return value
    flag = _FLAGS.get(str(value).strip().lower())
    if flag is None and _says_something(value):
        note_unreadable("true or false", value)
    return flag


def note_unreadable(expected: str, value: object) -> None:
    """Have a value reported as a problem. `expected` completes "… is not". Outside a reader this does nothing."""
    UNREADABLE.get({}).setdefault(expected, {})[str(value)[:1000]] = None


def _says_something(value: Any) -> bool:
    """Whether a value is more than the null, empty text or -1 that writers put for what they do not know."""
    return type(value) in (int, float, str) and value not in ("", -1)


def _number(value: Any) -> float | None:
    if type(value) not in (int, float, str):
        return None
    try:
        return float(value)
    except (ValueError, OverflowError):
        return None


def _epoch_time(value: Any, scale: int) -> float | None:
    """Scale a number to ms. One that is a time of our era only in seconds, or only in ms, is taken in that unit."""
    number = _number(value)
    if number is None or 1e12 <= number < 1e13:
        return number
    return number * (1000 if 1e9 <= number < 1e10 else scale)


def _iso_time(text: Any) -> float | None:
    # Python would read the number 1788010112345 as a day and an hour.
    if not isinstance(text, str) or (len(text) > 8 and text[:9].isdigit()):
        return None
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        return None
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=UTC)
    return moment.timestamp() * 1000
