"""What differs between two JSON values."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import msgspec

from apps.lib.aligning import Aligner

MAX_ALIGNED_PAIRS = 250_000  # Aligning is quadratic; longer lists are compared by position.
MAX_DEPTH = 50

Trail = tuple[str | int, ...]

_PLAIN_KEY = re.compile(r"[^\W\d][\w-]*")

canonical = msgspec.json.Encoder(order="sorted").encode
"""The same bytes for equal values, whatever the order of their keys."""


class Difference(NamedTuple):
    trail: Trail  # List positions are those of the later value, except in a removal.
    change: Literal["added", "removed", "changed"]
    before: Any = None
    after: Any = None

    @property
    def path(self) -> str:
        """The trail as text, such as `messages[3].tool`; empty for the whole value."""
        path = ""
        for part in self.trail:
            if isinstance(part, str) and _PLAIN_KEY.fullmatch(part):
                path += f".{part}"
            else:
                path += f"[{json.dumps(part, ensure_ascii=False)}]"
        return path.removeprefix(".")


def differences(before: Any, after: Any, trail: Trail = ()) -> Iterator[Difference]:
    # Compared as bytes, since Python takes true for 1.
    if canonical(before) == canonical(after):
        return
    if len(trail) < MAX_DEPTH and isinstance(before, dict) and isinstance(after, dict):
        yield from _of_objects(before, after, trail)
    elif len(trail) < MAX_DEPTH and isinstance(before, list) and isinstance(after, list):
        yield from _of_lists(before, after, trail)
    else:
        yield Difference(trail, "changed", before, after)


def _of_objects(before: dict[str, Any], after: dict[str, Any], trail: Trail) -> Iterator[Difference]:
    for key in sorted({*before, *after}):
        if key not in before:
            yield Difference((*trail, key), "added", after=after[key])
        elif key not in after:
            yield Difference((*trail, key), "removed", before[key])
        else:
            yield from differences(before[key], after[key], (*trail, key))


def _of_lists(before: list[Any], after: list[Any], trail: Trail) -> Iterator[Difference]:
    for removed, added in _unmatched(list(map(canonical, before)), list(map(canonical, after))):
        if len(removed) == len(added):
            for old, new in zip(removed, added, strict=True):
                yield from differences(before[old], after[new], (*trail, new))
        else:
            yield from (Difference((*trail, old), "removed", before[old]) for old in removed)
            yield from (Difference((*trail, new), "added", after=after[new]) for new in added)


def _unmatched(old: list[bytes], new: list[bytes]) -> list[tuple[range, range]]:
    """Return the stretches of two lists that stand in each other's place."""
    start = 0
    old_end = len(old)
    new_end = len(new)
    while start < min(old_end, new_end) and old[start] == new[start]:
        start += 1
    while start < min(old_end, new_end) and old[old_end - 1] == new[new_end - 1]:
        old_end -= 1
        new_end -= 1
    if (old_end - start) * (new_end - start) > MAX_ALIGNED_PAIRS:
        return [(range(start, old_end), range(start, new_end))]
    edits = Aligner(old[start:old_end], new[start:new_end]).get_opcodes()
    return [
        (range(start + old_from, start + old_to), range(start + new_from, start + new_to))
        for edit, old_from, old_to, new_from, new_to in edits
        if edit != "equal"
    ]
