"""Secrets in JSON values that only a member's name or an item's neighbours give away."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Any

from apps.lib.secrets import headers
from apps.lib.secrets.finding import covered, secret_spans
from apps.lib.secrets.rules import Secret
from apps.lib.secrets.values import MASK, Holds, is_filled_in, is_secret, named_to_hold

LONGEST_NAME = 80
MOST_ARGUMENTS = 500

_NAME_KEYS = frozenset({"name", "Name", "key", "Key", "ParameterKey"})
_VALUE_KEYS = ("value", "Value", "ParameterValue", "default")
_TELLING_KEYS = frozenset({*_VALUE_KEYS, "kind", "args"})
_BREAKS_A_WORD = re.compile(r"""[\s"'`,;|&]""")


def mask_named(name: str, value: Any) -> Any:
    """Mask a JSON member by its name, and its own items or members by their neighbours."""
    if isinstance(value, list):
        return _masked_arguments([_masked_item(name, item) for item in value])
    if isinstance(value, dict):
        return _masked_object(name, value)
    holds = named_to_hold(name[-LONGEST_NAME:])
    if not holds or not isinstance(value, str):
        return value
    if headers.is_header(holds, value, 0):
        return covered(value, [Secret(*span, name) for span in headers.header_values(holds, value, 0)])[0]
    return MASK if is_secret(holds, value) else value


def _masked_item(name: str, item: Any) -> Any:
    """Mask an item by its list's name. Such a list often holds names or rules, so it must look like a password."""
    masked = mask_named(name, item)
    if isinstance(item, str) and masked != item and not is_secret(Holds.LIKELY, item):
        return item
    return masked


def _masked_object(name: str, members: dict[str, Any]) -> dict[str, Any]:
    """Mask {"name": "DB_PASSWORD", "value": …}, a Kubernetes Secret, and a command with its `args`."""
    if _TELLING_KEYS.isdisjoint(members):
        return members
    masked = dict(members)
    names = [name, *(str(members[key]) for key in _NAME_KEYS if key in members)]
    for key, value in members.items():
        if key in _VALUE_KEYS and isinstance(value, str) and any(mask_named(each, value) != value for each in names):
            masked[key] = MASK
        elif key in ("data", "stringData") and isinstance(value, dict) and members.get("kind") == "Secret":
            filled = [each for each, data in value.items() if isinstance(data, str) and is_filled_in(data)]
            masked[key] = value | dict.fromkeys(filled, MASK)
        elif key == "args" and isinstance(value, list) and isinstance(members.get("command"), str):
            masked[key] = _masked_arguments([members["command"], *value])[1:]
    return masked


def _masked_arguments(items: list[Any]) -> list[Any]:
    """Mask a list of strings as a command line, in which each is one word."""
    if not 2 <= len(items) <= MOST_ARGUMENTS or not all(isinstance(item, str) for item in items):
        return items
    spans = sorted(secret_spans(" ".join(_BREAKS_A_WORD.sub("_", item) for item in items)))
    masked = list(items)
    ends = list(accumulate(len(item) + 1 for item in items))
    for start, _ in spans:
        index = bisect_right(ends, start)
        item = items[index]
        offset = start - (ends[index] - len(item) - 1)
        # Only an option or its value has a secret that starts inside it. Other text was masked well enough by itself.
        follows_option = index > 0 and items[index - 1].startswith("-")
        is_option = (item.startswith("-") or follows_option) and len(item[: offset + 1].split()) == 1
        if MASK not in masked[index] and (offset == 0 or is_option):
            masked[index] = item[:offset] + MASK
    return masked
