"""Finding where the history that a fork copied ends. The copies carry fresh timestamps."""

import re
from collections.abc import Callable

from apps.stores.formats.codex.layout import replayed_thread
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_count, as_time

BURST_GAP_MS = 250  # The copy is written in one go.

TurnsOf = Callable[[str], frozenset[str]]

_TIMED_ID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")  # A UUID of version 7 starts with its time.


class Replay:
    def __init__(self, meta: Object, at: int | None, turns_of: TurnsOf) -> None:
        original = replayed_thread(meta)
        self._first_own_ordinal = as_count(meta.get("subagent_history_start_ordinal"))
        self._original_turns = turns_of(original) if original else frozenset()
        self._created_at = as_time(meta.get("timestamp"))
        self._previous_at = at
        self._has_turn_ids = False
        self.is_burst = True
        self.is_running = bool(original or self._first_own_ordinal)

    def advance(self, ordinal: int | None, at: int | None, turn: str) -> None:
        """Take in the next line. `turn` is set if the line opens a turn."""
        if not self.is_running:
            return
        if at and self._previous_at and at - self._previous_at > BURST_GAP_MS:
            self.is_burst = False
        self._previous_at = at or self._previous_at
        if self._first_own_ordinal and ordinal is not None:
            self.is_running = ordinal < self._first_own_ordinal
        elif turn:
            self._has_turn_ids = True
            self.is_running = self._was_copied(turn)
        elif not self._has_turn_ids:
            self.is_running = self.is_burst

    def _was_copied(self, turn: str) -> bool:
        if self._original_turns:
            return turn in self._original_turns
        timed = _TIMED_ID.match(turn)
        began_later = timed and self._created_at and int(timed[1] + timed[2], 16) >= self._created_at
        return self.is_burst and not began_later
