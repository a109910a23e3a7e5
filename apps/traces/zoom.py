"""The stretch of a prompt's clock that is in view. In an address it is `zoom=FIRST-LAST`, in milliseconds."""

import re
from typing import NamedTuple, Self

from apps.lib.errors import Invalid

CLOSEST_MS = 100


class Zoom(NamedTuple):
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.first}-{self.last}"

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"([0-9]{1,15})-([0-9]{1,15})", text)
        if not match or int(match[1]) > int(match[2]):
            raise Invalid("zoom", "Give a start and an end in milliseconds, such as 30000-90000.")
        return cls(int(match[1]), int(match[2]))

    @property
    def length_ms(self) -> int:
        return self.last - self.first

    def within(self, whole_ms: int) -> "Zoom":
        """Move it, and if need be resize it, to fit a clock of this length."""
        length = min(max(self.length_ms, CLOSEST_MS), whole_ms)
        first = min(max(self.first, 0), whole_ms - length)
        return Zoom(first, first + length)

    def moves(self, whole_ms: int) -> dict[str, "Zoom | None"]:
        """Say where each control leads, or None where it would change nothing."""
        half = self.length_ms // 2
        quarter = self.length_ms // 4
        wanted = {
            "in": Zoom(self.first + quarter, self.last - quarter),
            "out": Zoom(self.first - half, self.last + half),
            "earlier": Zoom(self.first - half, self.last - half),
            "later": Zoom(self.first + half, self.last + half),
        }
        moves: dict[str, Zoom | None] = {}
        for name, zoom in wanted.items():
            fitted = zoom.within(whole_ms)
            moves[name] = None if fitted == self else fitted
        if self.length_ms <= CLOSEST_MS:
            moves["in"] = None
        return moves
