"""Making imported text safe to store and show. Done once, at ingest."""

import hashlib
import re
from typing import Any

from apps.lib.secrets import mask, mask_named

MAX_NESTING = 200
MAX_NAME_CHARACTERS = 600  # Of up to four bytes each; PostgreSQL indexes 2,700.

_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[ -/]*[0-~])?")


def clean(text: str) -> str:
    """Without NUL, which databases refuse, and without terminal escapes."""
    if "\x1b" in text:
        text = _TERMINAL_ESCAPE.sub("", text)
    return text.replace("\x00", "\ufffd")


def bounded(name: str) -> str:
    """An id or a path that is short enough for a database index, and still unlike any other."""
    if len(name := clean(name)) <= MAX_NAME_CHARACTERS:
        return name
    return f"{name[: MAX_NAME_CHARACTERS - 100]}…{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:16]}"


def safe_text(text: str) -> str:
    return text and mask(clean(text))


def safe_value(value: Any, depth: int = 0) -> Any:
    """A JSON value with every string in it cleaned and masked."""
    return mask_named("", _safe_parts(value, depth))


def _safe_parts(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return safe_text(value)
    if depth >= MAX_NESTING and isinstance(value, dict | list):
        return f"[nested more than {MAX_NESTING} deep]"
    if isinstance(value, dict):
        return {clean(key): mask_named(key, _safe_parts(item, depth + 1)) for key, item in value.items()}
    if isinstance(value, list):
        return [_safe_parts(item, depth + 1) for item in value]
    return value


def first_line(text: str, length: int = 200) -> str:
    line = text and " ".join(text.lstrip()[: length * 4].partition("\n")[0].split())
    return line if len(line) <= length else f"{line[: length - 1]}…"
