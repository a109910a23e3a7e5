"""Masking a step as a whole. Its command, path or field can show a text to be secret that no rule knows by itself."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from apps.lib.secrets import contexts
from apps.lib.secrets.finding import secret_spans
from apps.lib.secrets.values import COMMON_WORDS, MASK, PROGRAMS, Holds
from apps.lib.text import MAX_NESTING, clean, safe_value

SHORTEST_REPEATED = 6  # A shorter password, such as "root" or "1234", is mostly something else where it recurs.
MOST_VALUES = 1_000  # Each costs a pass over the step.

_ORDINARY = COMMON_WORDS | PROGRAMS | {"production", "development", "localhost"}
_HOLDS_TEXT = re.compile(r"(?i)(?:content|text|output|stdout|result|response|value|str|string|old|new|line|\wfile)s?$")


def mask_call(name: str, arguments: Any, output: Any, rest: Any = None) -> list[Any]:
    """A call's arguments, output and `rest`, cleaned and masked in view of each other. All three are JSON values.

    `rest` is whatever else belongs to the step, such as its text, its diffs or its raw records.
    """
    given = [arguments, output, rest]
    safe = [safe_value(part) for part in given]
    safe_arguments, _, safe_rest = safe
    holds = contexts.of_result(name, safe_arguments)
    telling = safe if holds else [safe_arguments, safe_rest]
    values = list(_told_by_context(telling, holds))
    if safe != given:
        values += filter(_may_recur, _masked_values(given, safe))
    if not values:
        return safe
    spellings = set()
    for value in list(dict.fromkeys(values))[:MOST_VALUES]:
        spellings |= {value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
    longest_first = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
    return [_without(longest_first, part) for part in safe]


def _told_by_context(value: Any, holds: Holds | None, key: str = "text", depth: int = 0) -> Iterator[str]:
    """Find the secrets in the texts of a value, by what they are known to hold or what stands beside them."""
    if isinstance(value, str):
        yield from contexts.secrets_written_by(value)
        if value.startswith('{"') and depth < MAX_NESTING:  # Some records keep arguments and results as JSON text.
            with suppress(ValueError, RecursionError):
                yield from _told_by_context(json.loads(value), holds, key, depth + 1)
        if holds and _HOLDS_TEXT.search(key):
            yield from contexts.secrets_in(value, holds)
    elif isinstance(value, list):
        for item in value:
            yield from _told_by_context(item, holds, key, depth + 1)
    elif isinstance(value, dict):
        holds = contexts.of_members(value) or holds
        for member, item in value.items():
            yield from _told_by_context(item, holds, member, depth + 1)


def _masked_values(given: Any, safe: Any) -> Iterator[str]:
    """What the masks of `safe` stand for."""
    if isinstance(given, str) and MASK in safe:
        text = clean(given)
        yield from (text[start:end] for start, end in secret_spans(text))
        if safe.endswith(MASK) and text.startswith(safe.removesuffix(MASK)):  # By its name, or by a neighbour.
            yield text[len(safe) - len(MASK) :]
    elif isinstance(given, dict) and isinstance(safe, dict):
        yield from _masked_values(list(given.values()), list(safe.values()))
    elif isinstance(given, list) and isinstance(safe, list) and len(given) == len(safe):
        for item, safe_item in zip(given, safe, strict=True):
            yield from _masked_values(item, safe_item)


def _may_recur(value: str) -> bool:
    return len(value) >= SHORTEST_REPEATED and MASK not in value and value not in _ORDINARY


def _without(secrets: list[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without(secrets, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without(secrets, item) for item in value]
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, MASK)
    return value
