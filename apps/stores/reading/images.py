"""Decoding the images that transcripts hold."""

import base64
from typing import Any

from apps.stores.reading.values import IMAGE_TYPES, as_text
from apps.stores.records import Image


def as_image(media_type: Any, encoded: Any) -> Image | None:
    """Decode a base64 bitmap. Other types, SVG among them, can carry scripts and are not shown."""
    try:
        data = base64.b64decode(as_text(encoded))
    except ValueError:
        return None
    return Image(media_type, data) if data and media_type in IMAGE_TYPES else None


def image_from_url(url: Any) -> Image | None:
    """Decode the image inside a data: URL. Any other URL is never fetched, and should be shown as text."""
    header, _, encoded = as_text(url).partition(";base64,")
    if not header.startswith("data:"):
        return None
    return as_image(header.removeprefix("data:").lower(), encoded)
