"""What changed in the state between two checkpoints, and how to show it."""

import json
from dataclasses import dataclass
from typing import Any

from apps.checkpoints.models import Checkpoint
from apps.core.diffs import unified_diff, without_numbers
from apps.lib.differences import Difference, differences
from apps.lib.text import first_line
from apps.stores.format import Format

GIST_LENGTH = 160
GIST_CONTEXT = 30
DIFF_CONTEXT = 200
MAX_VALUE_CHARACTERS = 8_000
SIGNS = {"added": "+", "removed": "−", "changed": "~"}


@dataclass(frozen=True, slots=True)
class Comparison:
    changes: list[Difference]
    unchanged_keys: int  # At the top of the state.


@dataclass(frozen=True, slots=True)
class ShownChange:
    change: str
    path: str
    gist: str
    value: str = ""  # Where the gist does not say it all: the value as JSON, or the diff of the two values.
    diff: str = ""
    truncated: bool = False

    @property
    def sign(self) -> str:
        return SIGNS[self.change]


def compare(base: Checkpoint | None, checkpoint: Checkpoint) -> Comparison:
    """Compare two checkpoints' states. With no base, everything was added, and a list item by item."""
    after = checkpoint.state
    if base:
        before = base.state
    elif isinstance(after, dict):
        before = {key: [] for key, value in after.items() if value and isinstance(value, list)}
    else:
        return Comparison([Difference((), "added", after=after)], 0)
    changes = list(differences(before, after))
    kept = before.keys() & after.keys() if isinstance(before, dict) and isinstance(after, dict) else set()
    return Comparison(changes, len(kept - {change.trail[0] for change in changes if change.trail}))


def shown(difference: Difference, store_format: Format) -> ShownChange:
    path = difference.path or "state"
    if difference.change == "changed":
        return _shown_pair(path, difference.before, difference.after, store_format)
    value = difference.after if difference.change == "added" else difference.before
    gist = _gist(value, store_format)
    text = "" if _says_it_all(gist, value) else indented(value)
    truncated = len(text) > MAX_VALUE_CHARACTERS
    return ShownChange(difference.change, path, gist, value=text[:MAX_VALUE_CHARACTERS], truncated=truncated)


def _shown_pair(path: str, before: Any, after: Any, store_format: Format) -> ShownChange:
    """Two long values are shown around where they differ, which may be far from their start."""
    old_gist = _gist(before, store_format)
    new_gist = _gist(after, store_format)
    if _says_it_all(old_gist, before) and _says_it_all(new_gist, after):
        return ShownChange("changed", path, f"{old_gist} → {new_gist}")
    old = before if isinstance(before, str) else indented(before)
    new = after if isinstance(after, str) else indented(after)
    if old_gist == new_gist:
        old_gist, new_gist = (_gist(part, store_format) for part in _differing_parts(old, new, GIST_CONTEXT))
    truncated = max(len(old), len(new)) > MAX_VALUE_CHARACTERS
    diff = _long_diff(old, new) if truncated else unified_diff(old, new)
    return ShownChange("changed", path, f"{old_gist} → {new_gist}", diff=diff, truncated=truncated)


def _long_diff(old: str, new: str) -> str:
    """Each side gets its share of the room, so that a long removal does not hide what replaced it."""
    room = {"-": MAX_VALUE_CHARACTERS, "+": MAX_VALUE_CHARACTERS, " ": MAX_VALUE_CHARACTERS}
    lines = []
    for line in without_numbers(unified_diff(*_differing_parts(old, new, DIFF_CONTEXT))).split("\n"):
        sign = line[:1]
        if sign not in room:
            if min(room.values()) <= 0:
                break
            lines.append(line)
        elif room[sign] > 0:
            lines.append(line if len(line) <= room[sign] else f"{line[: room[sign]]}…")
            room[sign] -= len(line)
    return "\n".join(lines)


def _differing_parts(old: str, new: str, context: int) -> list[str]:
    """Both texts without the start and the end that they share, but for some characters of context."""
    same_start = _shared_length(old, new)
    same_end = _shared_length(old[same_start:][::-1], new[same_start:][::-1])
    start = max(0, same_start - context)
    cut_off = max(0, same_end - context)
    opening = "…" if start else ""
    closing = "…" if cut_off else ""
    return [opening + text[start : len(text) - cut_off] + closing for text in (old, new)]


def _shared_length(one: str, other: str) -> int:
    for length, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return length
    return min(len(one), len(other))


def _says_it_all(gist: str, value: Any) -> bool:
    return gist == _one_line(value) and "\\n" not in gist


def indented(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def _one_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _gist(value: Any, store_format: Format) -> str:
    """Put a value on one short line. A message reads as its role and words."""
    web = store_format.writing.web if store_format.writing else None
    message = web.message_gist(value) if web else ""
    if message:
        return first_line(message, GIST_LENGTH)
    text = _one_line(value)
    return text if len(text) <= GIST_LENGTH else f"{text[: GIST_LENGTH - 1]}…"
