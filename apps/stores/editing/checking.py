"""Checking values on their way into a store, so that the agent can read back what is written."""

import json
import re
from typing import Any, TypeVar

import msgspec

from apps.lib.errors import Invalid
from apps.stores.reading.jsonl import MAX_RECORD_BYTES

MAX_NAME_BYTES = 255
MAX_NESTING = 120  # Rust's JSON parser stops at 128.

T = TypeVar("T")

_PLACE = re.compile(r" - at (?:`key` in )?`\$")
_MISSING = re.compile(r"Object missing required field `(.*)`")


def checked_text(field: str, value: Any, *, required: bool = False) -> str:
    if not isinstance(value, str):
        raise Invalid(field, "It must be text.")
    if required and not value:
        raise Invalid(field, "It must not be empty.")
    checked_json(field, value)
    return value


def checked_integer(field: str, value: Any, lowest: int, highest: int) -> int:
    if type(value) is not int or not lowest <= value <= highest:
        raise Invalid(field, f"It must be a whole number from {lowest:,} to {highest:,}.")
    return value


def checked_name(field: str, name: str) -> str:
    """Check one file or folder name that was made from `field`."""
    if name in ("", ".", "..") or any(character in name for character in "/\\\0"):
        raise Invalid(field, f"{name!r} cannot be the name of a file or folder.")
    if len(name.encode()) > MAX_NAME_BYTES:
        raise Invalid(field, f"It is too long for a file name, which holds {MAX_NAME_BYTES} bytes.")
    return name


def checked_json(field: str, value: Any, indent: int | None = None) -> bytes:
    """Encode as UTF-8 with nothing escaped that need not be, and compact unless indented."""
    separators = (",", ": " if indent else ":")
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent, separators=separators).encode()
    except UnicodeEncodeError:
        raise Invalid(field, "It holds half of a surrogate pair, which UTF-8 cannot store.") from None
    except (TypeError, ValueError, RecursionError):
        raise Invalid(field, "It holds a value that JSON cannot store.") from None


def converted(value: Any, kind: type[T], field: str = "") -> T:
    """Convert `value` to `kind`. Raises Invalid with the dotted path, below `field`, of what does not fit."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        cause, *place = _PLACE.split(str(error), maxsplit=1)
        path = field + re.sub(r"\[(\d+)\]", r".\1", "".join(place).removesuffix("`"))
        missing = _MISSING.fullmatch(cause)
        if missing:
            raise Invalid(f"{path}.{missing[1]}".lstrip("."), "It is required.") from None
        raise Invalid(path.lstrip(".") or "body", f"{cause.replace('`', '')}.") from None


def json_line(members: dict[str, Any], field: str = "") -> bytes:
    """Encode one compact line of JSON Lines, with the members in the order given."""
    for name, value in members.items():
        check_storable(f"{field}.{name}".lstrip("."), value)
    line = msgspec.json.encode(members)
    if len(line) > MAX_RECORD_BYTES:
        raise Invalid(field or "body", f"A record can hold at most {MAX_RECORD_BYTES >> 20} MB.")
    return line + b"\n"


def check_storable(field: str, value: Any) -> None:
    if _is_deeper(value, MAX_NESTING):
        raise Invalid(field, f"It is nested more than {MAX_NESTING} deep.")
    checked_json(field, value)


def _is_deeper(value: Any, levels: int) -> bool:
    if levels == 0:
        return True
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list) and any(_is_deeper(item, levels - 1) for item in value)
