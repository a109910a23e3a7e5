"""Secrets in JSON values that only a member's name or an item's neighbours give away."""

import re
from itertools import pairwise
from typing import Any

from apps.lib.secrets import headers
from apps.lib.secrets.finding import covered, secret_spans
from apps.lib.secrets.values import MASK, Holds, is_placeholder, is_secret, named_to_hold

LONGEST_NAME = 80
MOST_ARGUMENTS = 500

_NAME_KEYS = frozenset({"name", "Name", "key", "Key", "ParameterKey"})
_VALUE_KEYS = ("value", "Value", "ParameterValue", "default")
_TELLING_KEYS = frozenset({*_VALUE_KEYS, "kind", "args"})
_BREAKS_A_WORD = re.compile(r"""[\s"'`,;|&]""")


def mask_named(name: str, value: Any) -> Any:
    """Mask a JSON member by its name, and its own items or members by their neighbours."""
    if isinstance(value, str):
        holds = named_to_hold(name[-LONGEST_NAME:])
        return _masked_string(holds, value) if holds else value
    if isinstance(value, list):
        return _masked_arguments([_masked_item(name, item) for item in value])
    if isinstance(value, dict):
        return _masked_object(name, value)
    return value


def _masked_string(holds: Holds, value: str) -> str:
    if headers.is_header(holds, value, 0):
        return covered(value, list(headers.header_values(holds, value, 0)))
    return MASK if is_secret(holds, value) else value


def _masked_item(name: str, item: Any) -> Any:
    """A list under a telling name is often one of names or of rules, so an item must look like a password."""
    if not isinstance(item, str):
        return mask_named(name, item)
    return mask_named(name, item) if named_to_hold(name[-LONGEST_NAME:]) and is_secret(Holds.LIKELY, item) else item


def _masked_object(name: str, members: dict[str, Any]) -> dict[str, Any]:
    """{"name": "DB_PASSWORD", "value": …}, a Kubernetes Secret, and a command with its `args`."""
    if _TELLING_KEYS.isdisjoint(members):
        return members
    changes: dict[str, Any] = {}
    names = [name, *(members[key] for key in _NAME_KEYS.intersection(members) if isinstance(members[key], str))]
    for key in _VALUE_KEYS:
        if isinstance(members.get(key), str) and any(mask_named(each, members[key]) != members[key] for each in names):
            changes[key] = MASK
    if members.get("kind") == "Secret":
        for key in ("data", "stringData"):
            if isinstance(members.get(key), dict):
                changes[key] = {each: _masked_data(value) for each, value in members[key].items()}
    if isinstance(members.get("command"), str) and isinstance(members.get("args"), list):
        changes["args"] = _masked_arguments([members["command"], *members["args"]])[1:]
    return members | changes


def _masked_data(value: Any) -> Any:
    return MASK if isinstance(value, str) and not is_placeholder(value) else value


def _masked_arguments(items: list[Any]) -> list[Any]:
    """A list of strings is read as a command line, in which each is one word."""
    if not 2 <= len(items) <= MOST_ARGUMENTS or not all(isinstance(item, str) for item in items):
        return items
    words = [_BREAKS_A_WORD.sub("_", item) for item in items]
    starts = [start for start, _ in secret_spans(" ".join(words))]
    if not starts:
        return items
    masked = []
    position = 0
    for previous, item in pairwise(["", *items]):
        offsets = [start - position for start in starts if 0 <= start - position < len(item)]
        masked.append(_masked_from(min(offsets), item, previous) if offsets else item)
        position += len(item) + 1
    return masked


def _masked_from(offset: int, item: str, previous: str) -> str:
    """Only an option or its value has a secret that starts inside it. Other text was masked well enough by itself."""
    is_option = (item.startswith("-") or previous.startswith("-")) and len(item[: offset + 1].split()) == 1
    if MASK in item or (offset and not is_option):
        return item
    return item[:offset] + MASK
