"""Checking values on their way into a JSON Lines store, so that the agent can read back what is written."""

import re
from typing import Any, TypeVar

import msgspec

from apps.lib.errors import Invalid
from apps.stores.editing.plans import checked_json
from apps.stores.reading.jsonl import MAX_RECORD_BYTES

MAX_NESTING = 120  # Rust's JSON parser stops at 128.

T = TypeVar("T")

_FAULT = re.compile(r"(?P<cause>.*?)(?: - at (?:`key` in )?`\$(?P<path>.*)`)?", re.DOTALL)
_MEMBER = re.compile(r"Object missing required field `(.*)`")


def converted(value: Any, kind: type[T], field: str = "") -> T:
    """`value` as `kind`. Raises Invalid with the path, below `field`, of what does not fit."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        fault = _FAULT.fullmatch(str(error))
        cause, path = (fault["cause"], fault["path"] or "") if fault else (str(error), "")
        if missing := _MEMBER.fullmatch(cause):
            cause, path = "This is required", f"{path}.{missing[1]}"
        raise Invalid(f"{field}{path}".lstrip(".") or "body", f"{cause.replace('`', '')}.") from None


def json_line(members: dict[str, Any], field: str = "") -> bytes:
    """Compact JSON with the members in the order given, and its newline."""
    for name, value in members.items():
        check_storable(f"{field}.{name}".lstrip("."), value)
    line = msgspec.json.encode(members)
    if len(line) > MAX_RECORD_BYTES:
        raise Invalid(field or "body", f"A record can hold at most {MAX_RECORD_BYTES >> 20} MB.")
    return line + b"\n"


def check_storable(field: str, value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        lists = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [item for items in lists for item in items]
        if not level:
            break
    else:
        raise Invalid(field, f"It is nested more than {MAX_NESTING} deep.")
    checked_json(field, value)
