"""Taking typed values out of JSON that nobody validated. What does not fit is unknown."""

import base64
import math
from datetime import UTC, datetime
from typing import Any

from apps.stores.records import Image

MAX_COUNT = 2**50  # Leaves room to add many up in a 64-bit column.
LATEST_TIME_MS = 253_370_764_800_000  # The year 9999.
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def as_count(value: Any, scale: int = 1) -> int | None:
    """A number that cannot be negative, times `scale`: 1,000 turns seconds into ms, 1,000,000 dollars into micros."""
    if type(value) is not int:
        if not isinstance(value, float | str):
            return None
        try:
            value = float(value)
        except ValueError:
            return None
        if not math.isfinite(value):
            return None
    return round(value * scale) if 0 <= value * scale <= MAX_COUNT else None


def as_time(value: Any, scale: int = 1) -> int | None:
    """Epoch ms from an ISO 8601 string (UTC unless it says otherwise) or from an epoch number times `scale`."""
    time = None
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value.strip().upper())
            time = round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
        except ValueError:
            pass
    if time is None:
        time = as_count(value, scale)
    return time if time and 0 < time < LATEST_TIME_MS else None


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
