"""Making an edit again on an entry that someone else has changed since. Where both changed one thing, ours wins."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import product
from typing import Any, NamedTuple

from apps.configfiles.data import Fields, KeyPath, canonical, same
from apps.configfiles.references import like, names_in
from apps.configfiles.schema import Dialect, Type
from apps.lib.aligning import Aligner

MAX_COMPARISONS = 2500  # Of the lines in one changed block. Beyond it they are paired in order.
MIN_SIMILARITY = 0.5


def three_way(dialect: Dialect, base: Fields, theirs: Fields, ours: Fields) -> Fields:
    """Apply to `theirs` what `ours` changed in `base`: key by key, line by line and item by item."""
    sets = set()  # The lists in which a name counts once.
    for key in dialect.keys(theirs):
        if key.refers_to or (key.type in (Type.LIST, Type.WORDS) and not key.runs):
            sets.add(key.path)
    merged: Fields = _merged(base, theirs, ours, (), sets)
    return merged


def _merged(base: Any, theirs: Any, ours: Any, path: KeyPath, sets: set[tuple[str, ...]]) -> Any:
    """Merge one value. None stands for a missing key."""
    if same(ours, base):
        return theirs
    if same(theirs, base) or same(theirs, ours) or ours is None:
        return ours
    if isinstance(ours, dict) and isinstance(theirs, dict | None):
        return _merged_table(base if isinstance(base, dict) else {}, theirs or {}, ours, path, sets)
    if path in sets and isinstance(theirs, str | list) and isinstance(ours, str | list):
        return like(theirs, _merged_names(names_in(base), names_in(theirs), names_in(ours)))
    if isinstance(ours, list) and isinstance(theirs, list):
        return _merged_items(base if isinstance(base, list) else [], theirs, ours)
    if all(isinstance(side, str) for side in (base, theirs, ours)):
        return "\n".join(_merged_items(base.split("\n"), theirs.split("\n"), ours.split("\n")))
    return ours


def _merged_table(base: Fields, theirs: Fields, ours: Fields, path: KeyPath, sets: set[tuple[str, ...]]) -> Fields:
    merged = dict(theirs)
    for key in base | ours:
        value = _merged(base.get(key), theirs.get(key), ours.get(key), (*path, key), sets)
        if value is not None:
            merged[key] = value
        elif merged.get(key) is not None:
            del merged[key]
    return merged


def _merged_names(base: list[Any], theirs: list[Any], ours: list[Any]) -> list[Any]:
    """Merge a list in which a name counts once. An added name follows the one that it follows in ours."""
    names = [name for name in theirs if name in ours or name not in base]
    position = 0
    for name in ours:
        if name in names:
            position = names.index(name) + 1
        elif name not in base:
            names.insert(position, name)
            position += 1
    return names


class _Edits(NamedTuple):
    """What one side did, by position in the base."""

    added: dict[int, list[Any]]  # Before that position.
    changed: dict[int, list[Any]]  # The item in its place, or none.


def _merged_items(base: list[Any], theirs: list[Any], ours: list[Any]) -> list[Any]:
    their_edits = _edits(base, theirs)
    our_edits = _edits(base, ours)
    merged = []
    for position in range(len(base) + 1):
        merged += their_edits.added[position]
        if our_edits.added[position] != their_edits.added[position]:
            merged += our_edits.added[position]
        unchanged = base[position : position + 1]
        merged += our_edits.changed.get(position, their_edits.changed.get(position, unchanged))
    return merged


def _edits(base: list[Any], side: list[Any]) -> _Edits:
    edits = _Edits(defaultdict(list), {})
    old = list(map(canonical, base))
    new = list(map(canonical, side))
    for tag, start, end, first, last in Aligner(old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        origins = _origins(old, range(start, end), new, range(first, last))
        for removed in range(start, end):
            edits.changed[removed] = []
        position = start
        for index in range(first, last):
            if index in origins:
                edits.changed[origins[index]] = [side[index]]
                position = origins[index] + 1
            else:
                edits.added[position].append(side[index])
    return edits


def _origins(old: Sequence[str], removed: range, new: Sequence[str], added: range) -> dict[int, int]:
    """Map each added item of a changed block that is an edit of a removed one to the position of that one."""
    if not removed or not added:
        return {}
    in_order = dict(zip(added, removed, strict=False))
    if len(removed) * len(added) > MAX_COMPARISONS:
        return in_order
    pairs = product(removed, added)
    likeness = {(at, to): SequenceMatcher(None, old[at][:200], new[to][:200]).ratio() for at, to in pairs}
    at, to = max(likeness, key=likeness.__getitem__)
    if likeness[at, to] < MIN_SIMILARITY:
        return in_order
    earlier = _origins(old, range(removed.start, at), new, range(added.start, to))
    later = _origins(old, range(at + 1, removed.stop), new, range(to + 1, added.stop))
    return earlier | {to: at} | later
