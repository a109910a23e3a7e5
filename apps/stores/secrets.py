"""Finding and masking credentials in text."""

import re
from typing import Any

MASK = "[masked]"
VERSION = 1  # Raise it when the rules change: stored sessions are then masked again.

_TOKEN = re.compile(r"\b(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|AKIA[A-Z0-9]{16}|xox[abprs]-[\w-]{20,})")
_SECRET_NAME = re.compile(r"(?:password|secret|api[_-]?key|authorization)$", re.IGNORECASE)


def mask(text: str) -> str:
    return _TOKEN.sub(MASK, text) if any(start in text for start in ("sk-", "gh", "AKIA", "xox")) else text


def mask_named(name: str, value: Any) -> Any:
    """Mask a JSON member whose name says that it is a credential."""
    return MASK if value and isinstance(value, str) and _SECRET_NAME.search(name) else value
