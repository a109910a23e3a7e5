"""Making imported text safe to store and show. Done once, at ingest."""

import hashlib
import re
from typing import Any

from apps.lib.secrets import mask, mask_named

MAX_NESTING = 200
MAX_NAME_CHARACTERS = 600  # Of up to four bytes each; PostgreSQL indexes 2,700.

_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[ -/]*[0-~])?")


def clean(text: str) -> str:
    """Remove terminal escapes, and replace NUL, which databases refuse."""
    if "\x1b" in text:
        text = _TERMINAL_ESCAPE.sub("", text)
    return text.replace("\x00", "\ufffd")


def bounded(name: str) -> str:
    """Shorten an id or a path to fit a database index, keeping it unlike any other."""
    name = clean(name)
    if len(name) <= MAX_NAME_CHARACTERS:
        return name
    return f"{name[: MAX_NAME_CHARACTERS - 100]}…{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:16]}"


def safe_text(text: str) -> str:
    return mask(clean(text)) if text else text


def safe_value(value: Any, depth: int = 0) -> Any:
    """Clean and mask every string in a JSON value."""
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
    line, _, _ = text.lstrip()[: length * 4].partition("\n")
    line = " ".join(line.split())
    return line if len(line) <= length else f"{line[: length - 1]}…"
