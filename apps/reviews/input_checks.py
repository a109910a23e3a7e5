"""Checks on what people type."""

from apps.lib.errors import Invalid
from apps.lib.text import safe_text

MAX_TEXT = 20_000


def typed_text(field: str, text: str, *, limit: int = MAX_TEXT, required: bool = True) -> str:
    """Cleaned and masked like imported text, since people paste from transcripts."""
    if len(text) > limit:
        raise Invalid(field, f"Use at most {limit:,} characters; this has {len(text):,}.")
    text = safe_text(text.encode(errors="replace").decode()).replace("\r\n", "\n").strip()
    if required and not text:
        raise Invalid(field, "This cannot be empty.")
    return text


def typed_line(field: str, text: str, limit: int) -> str:
    return typed_text(field, " ".join(text.split()), limit=limit)[:limit]


def typed_number(field: str, text: str) -> int:
    text = text.strip()
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise Invalid(field, "Give a whole number.")
    return int(text)
