"""Taking typed values out of JSON that nobody validated. What does not fit is unknown."""

import base64
from datetime import UTC, datetime
from typing import Any

from apps.stores.reading.unreadable import note
from apps.stores.records import Image, Tokens

MAX_COUNT = 10**13  # Leaves room to add many up in a 64-bit column, and to add one to a time.
LATEST_TIME_MS = 32_503_680_000_000  # The year 3000.
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_count(value: Any, scale: int = 1) -> int | None:
    """A number that cannot be negative, times `scale`: 1,000 turns seconds into ms, 1,000,000 dollars into micros."""
    if type(value) is int and 0 <= value * scale <= MAX_COUNT:
        return value * scale
    number = _number(value)
    if number is not None and 0 <= number * scale <= MAX_COUNT:
        return round(number * scale)
    if _says_something(value):
        note("a count or an amount that can be read", value)
    return None


def as_tokens(usage: Any, *, cache_read: str) -> Tokens | None:
    """Usage whose `input_tokens` include the cache's. Stores differ in their name for what was read from it."""
    names = ("input_tokens", "output_tokens", cache_read, "cache_creation_tokens")
    counts = [as_count(as_object(usage).get(name)) for name in names]
    if all(count is None for count in counts):
        return None
    total_input, output, read, written = (count or 0 for count in counts)
    return Tokens(max(0, total_input - read - written), output, read, written)


def as_time(value: Any, scale: int = 1) -> int | None:
    """Epoch ms from an ISO 8601 string (UTC unless it says otherwise) or from an epoch number times `scale`.

    A number that is a time of our era only in seconds, or only in ms, is taken in that unit.
    """
    time = _iso_time(value) if isinstance(value, str) else None
    if time is None and (number := _number(value)) is not None:
        time = number * (1000 if 1e9 <= number < 1e10 else 1 if 1e12 <= number < 1e13 else scale)
    if time is not None and 1 <= time < LATEST_TIME_MS:
        return round(time)
    if time != 0 and _says_something(value):
        note("a time between 1970 and 2999, written like 2026-09-01T09:00:00Z", value)
    return None


def as_flag(value: Any) -> bool | None:
    if value is None or type(value) is bool:
        return value
    flag = _FLAGS.get(str(value).strip().lower()) if isinstance(value, str | int) else None
    if flag is None and _says_something(value):
        note("true or false", value)
    return flag


def _number(value: Any) -> float | None:
    if type(value) not in (int, float, str):
        return None
    try:
        return float(value)
    except (ValueError, OverflowError):
        return None


def _iso_time(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        return None
    is_epoch = len(text) > 8 and text[:9].isdigit()  # Python would read 1788010112345 as a day and an hour.
    return None if is_epoch else (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000


def _says_something(value: Any) -> bool:
    """Writers put null, an empty text or -1 for what they do not know."""
    return type(value) in (int, float, str) and value not in ("", -1)


def elapsed(start: int | None, end: int | None) -> int | None:
    return end - start if start is not None and end is not None and end >= start else None


def as_image(media_type: Any, encoded: Any) -> Image | None:
    """A base64 bitmap. Other types, SVG among them, can carry scripts and are not shown."""
    try:
        data = base64.b64decode(as_text(encoded))
    except ValueError:
        return None
    return Image(media_type, data) if data and media_type in IMAGE_TYPES else None


def image_from_url(url: Any) -> Image | None:
    """The image inside a data: URL. Any other URL is never fetched, and should be shown as text."""
    header, _, encoded = as_text(url).partition(";base64,")
    return as_image(header.removeprefix("data:").lower(), encoded) if header.startswith("data:") else None
