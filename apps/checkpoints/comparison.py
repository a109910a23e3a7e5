"""What changed in the state between two checkpoints, and how to show it."""

import json
from dataclasses import dataclass
from typing import Any

from apps.checkpoints.models import Checkpoint
from apps.core.diffs import unified_diff
from apps.stores.differences import Difference, differences
from apps.stores.text import first_line
from apps.stores.tinyagents.states import content_of, role_and_body
from apps.stores.values import as_objects

GIST_LENGTH = 160
MAX_VALUE_CHARACTERS = 8_000
SIGNS = {"added": "+", "removed": "−", "changed": "~"}


@dataclass(frozen=True, slots=True)
class Comparison:
    changes: list[Difference]
    unchanged_keys: int  # At the top of the state.


@dataclass(frozen=True, slots=True)
class ShownChange:
    change: str
    sign: str
    path: str
    gist: str
    value: str = ""  # Where the gist does not say it all: the value as JSON, or the diff of the two values.
    diff: str = ""
    truncated: bool = False


def compare(base: Checkpoint | None, checkpoint: Checkpoint) -> Comparison:
    """With no base, everything was added."""
    after = checkpoint.state
    if base is None and not isinstance(after, dict):
        return Comparison([Difference((), "added", after=after)], 0)
    before = base.state if base else {key: [] for key, value in after.items() if value and isinstance(value, list)}
    changes = list(differences(before, after))
    kept = before.keys() & after.keys() if isinstance(before, dict) and isinstance(after, dict) else set()
    return Comparison(changes, len(kept - {change.trail[0] for change in changes if change.trail}))


def shown(difference: Difference) -> ShownChange:
    change = difference.change
    values = {"added": [difference.after], "removed": [difference.before]}.get(change) or list(difference[2:])
    gist = " → ".join(map(_gist, values))
    value = diff = ""
    texts = [each if change == "changed" and isinstance(each, str) else indented(each) for each in values]
    if gist != " → ".join(map(_one_line, values)) or any("\\n" in _one_line(each) for each in values):
        cut = [text[:MAX_VALUE_CHARACTERS] for text in texts]
        value, diff = ("", unified_diff(*cut)) if change == "changed" else (cut[0], "")
    truncated = any(len(text) > MAX_VALUE_CHARACTERS for text in texts)
    return ShownChange(change, SIGNS[change], difference.path or "state", gist, value, diff, truncated)


def indented(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def _one_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _gist(value: Any) -> str:
    """A message reads as its role and words."""
    role, body = role_and_body(value)
    if not role:
        text = _one_line(value)
        return text if len(text) <= GIST_LENGTH else f"{text[: GIST_LENGTH - 1]}…"
    tools = ", ".join(str(call.get("name")) for call in as_objects(body.get("tool_calls")))
    return first_line(f"{role}: {first_line(content_of(body)[0])} {tools and f'(calls {tools})'}", GIST_LENGTH)
