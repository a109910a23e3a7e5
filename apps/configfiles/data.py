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
        self.cause = cause
        self.line = line
        self.path = path

    def __str__(self) -> str:
        place = self.path
        if self.line:
            place = f"{place} line {self.line}".lstrip()
        if self.path:
            return f"{place}: {self.cause}. Nothing is written to it until it is repaired."
        return f"{place}: {self.cause}.".removeprefix(": ")


def plain(value: Any, depth: int = 0) -> Any:
    """Copy a value, turning what JSON lacks, such as dates and infinities, into text."""
    if depth > MAX_DEPTH:
        raise Unparsable(f"values are nested more than {MAX_DEPTH} deep")
    if isinstance(value, dict):
        return {key: plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return str(value)


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def same(first: Any, second: Any) -> bool:
    """Compare two values. Unlike `==`, this tells `true` from 1."""
    return canonical(first) == canonical(second)


def dig(value: Any, path: KeyPath) -> Any:
    """Return the value at a path, or None where the path leads nowhere."""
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


def without(fields: Fields, *keys: str) -> Fields:
    return {key: value for key, value in fields.items() if key not in keys}


def leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value


def with_leaves(value: Any, new: Mapping[KeyPath, Any], path: KeyPath = ()) -> Any:
    """Copy a value, giving the leaves at these paths these values."""
    if isinstance(value, dict):
        return {key: with_leaves(item, new, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_leaves(item, new, (*path, index)) for index, item in enumerate(value)]
    return new.get(path, value)


def merged(fields: Fields, changes: Fields) -> Fields:
    """Apply a JSON Merge Patch: tables merge, None removes a key, and anything else replaces."""
    result = dict(fields)
    for key, value in changes.items():
        if isinstance(value, dict):
            result[key] = merged(table(result, key), value)
        elif value is not None:
            result[key] = value
        elif result.get(key) is not None:
            del result[key]
    return result


def changes_between(old: Fields, new: Fields) -> Fields:
    """Return the merge patch that turns `old` into `new`."""
    changes: Fields = {}
    for key, value in new.items():
        if key in old and same(old[key], value):
            continue
        if isinstance(old.get(key), dict) and isinstance(value, dict):
            value = changes_between(old[key], value)
        changes[key] = value
    return changes | dict.fromkeys(without(old, *new))


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))
