"""Parsed config data: plain JSON values, and paths into them."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from apps.lib.errors import Refusal
from apps.lib.secrets import MASK

Fields = dict[str, Any]
KeyPath = tuple[str | int, ...]
MAX_DEPTH = 40
NON_TEXT_MASK = f"{MASK} (not text)"  # For a secret number or flag, so that it can still be found at fault.


class Unparsable(Refusal):
    def __init__(self, cause: str, line: int | None = None, path: str = "") -> None:
        super().__init__(cause, line, path)
        self.cause, self.line, self.path = cause, line, path

    def __str__(self) -> str:
        place = " ".join(filter(None, [self.path, f"line {self.line}" if self.line else ""]))
        reason = f"{place}: {self.cause}." if place else f"{self.cause}."
        return f"{reason} Nothing is written to it until it is repaired." if self.path else reason


def plain(value: Any, depth: int = 0) -> Any:
    """With dates and infinities, which JSON lacks, as text."""
    if depth > MAX_DEPTH:
        raise Unparsable(f"values are nested more than {MAX_DEPTH} deep")
    if isinstance(value, dict):
        return {key: plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, str | int) else str(value)


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def same(first: Any, second: Any) -> bool:
    """Unlike `==`, this tells `true` from 1."""
    return canonical(first) == canonical(second)


def dig(value: Any, path: KeyPath) -> Any:
    """None where the path leads nowhere."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def table(value: Any, *path: str) -> Fields:
    found = dig(value, path)
    return found if isinstance(found, dict) else {}


def nested(path: KeyPath, value: Any) -> Any:
    return {path[0]: nested(path[1:], value)} if path else value


def leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def with_leaves(value: Any, new: Mapping[KeyPath, Any], path: KeyPath = ()) -> Any:
    """A copy in which the leaves at these paths have these values."""
    if isinstance(value, dict):
        return {key: with_leaves(item, new, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_leaves(item, new, (*path, index)) for index, item in enumerate(value)]
    return new.get(path, value)


def merged(fields: Any, changes: Fields) -> Fields:
    """JSON Merge Patch: tables merge, None removes a key, and anything else replaces."""
    result = dict(fields) if isinstance(fields, dict) else {}
    for key, value in changes.items():
        if isinstance(value, dict):
            result[key] = merged(result.get(key), value)
        elif value is not None:
            result[key] = value
        elif result.get(key) is not None:
            del result[key]
    return result


def changes_between(old: Fields, new: Fields) -> Fields:
    """The merge patch that turns `old` into `new`."""
    changes: Fields = {}
    for key, value in new.items():
        if key not in old or not same(old[key], value):
            both_tables = isinstance(old.get(key), dict) and isinstance(value, dict)
            changes[key] = changes_between(old[key], value) if both_tables else value
    return changes | {key: None for key in old if key not in new}


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))
