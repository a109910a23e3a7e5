"""Showing a store's own records with their secrets masked, and taking them back without losing those secrets."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from apps.lib.errors import Invalid
from apps.lib.secrets import MASK, mask, mask_named
from apps.lib.text import MAX_NESTING, clean, safe_value
from apps.stores.editing.checking import check_storable


def masked(value: Any, depth: int = 0) -> Any:
    """Mask the secrets in a value. Unlike `safe_value`, this leaves all other text exactly as it is."""
    if isinstance(value, str):
        if value.startswith("data:image/") and value.isascii() and " " not in value and "\n" not in value:
            return value
        cleaned = clean(value)
        hidden = mask(cleaned)
        return value if hidden == cleaned else hidden
    if depth >= MAX_NESTING:
        return safe_value(value, depth)
    if isinstance(value, dict):
        return {key: mask_named(key, masked(item, depth + 1)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [masked(item, depth + 1) for item in value]
    return value


def unmasked(given: Any, stored: Any, field: str = "") -> Any:
    """Put the secrets of `stored` back into `given`. Raises Invalid where it is unclear what a mask stands for."""
    check_storable(field or "body", given)
    shown = masked(stored)
    originals: dict[str, set[str]] = defaultdict(set)
    for text, original in _texts(shown, stored):
        originals[text].add(original)
        originals[original].add(original)
    if all(found == {text} for text, found in originals.items()):
        return given
    return _restore(given, shown, stored, originals, field)


def _texts(shown: Any, stored: Any) -> Iterator[tuple[str, str]]:
    if isinstance(shown, dict):
        for item, original in zip(shown.values(), stored.values(), strict=False):
            yield from _texts(item, original)
    elif isinstance(shown, list):
        for item, original in zip(shown, stored, strict=True):
            yield from _texts(item, original)
    elif isinstance(shown, str) and isinstance(stored, str):
        yield shown, stored


def _restore(given: Any, shown: Any, stored: Any, originals: dict[str, set[str]], field: str) -> Any:
    if given == shown != stored:
        return stored
    if isinstance(given, dict):
        if not isinstance(shown, dict):
            shown = stored = {}
        return {k: _restore(v, shown.get(k), stored.get(k), originals, f"{field}.{k}") for k, v in given.items()}
    if isinstance(given, list):
        items = []
        for index, item in enumerate(given):
            # Items can move, so only one that is unchanged as a whole is known by its position.
            if isinstance(shown, list) and index < len(shown) and item == shown[index]:
                items.append(stored[index])
            else:
                items.append(_restore(item, None, None, originals, f"{field}.{index}"))
        return items
    if not isinstance(given, str) or MASK not in given:
        return given
    if len(originals[given]) == 1:
        return next(iter(originals[given]))
    raise Invalid(
        field.lstrip(".") or "body",
        f"It holds {MASK}, which would replace a secret. Leave that text as it was, or write it without the mask.",
    )
