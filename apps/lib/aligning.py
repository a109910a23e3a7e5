"""Diffs in linear time. difflib alone is quadratic, and cubic where items repeat."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate
from typing import TypeVar

COMPARISONS_PER_ITEM = 150

Item = TypeVar("Item", bound=Hashable)


class Aligner(SequenceMatcher[Item]):
    """A matcher with a budget of comparisons. Past it only common ends match, so a diff is coarser but right."""

    def __init__(self, old: Sequence[Item], new: Sequence[Item], *, autojunk: bool = True) -> None:
        super().__init__(None, old, new, autojunk)
        # With autojunk, difflib starts no match at an item that makes up over 1% of a long sequence.
        most = len(new) // 100 + 1 if autojunk and len(new) >= 200 else len(new)
        counts = {item: count for item, count in Counter(new).items() if count <= most}
        self._costs = [0, *accumulate(1 + counts.get(item, 0) for item in old)]
        self._old: Sequence[Item] = old
        self._new: Sequence[Item] = new
        self._left = COMPARISONS_PER_ITEM * (len(old) + len(new))

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        ahi = len(self._old) if ahi is None else ahi
        bhi = len(self._new) if bhi is None else bhi
        cost = self._costs[ahi] - self._costs[alo]
        if cost > self._left:
            return self._common_end(alo, ahi, blo, bhi)
        self._left -= cost
        return super().find_longest_match(alo, ahi, blo, bhi)

    def _common_end(self, alo: int, ahi: int, blo: int, bhi: int) -> Match:
        most = min(ahi - alo, bhi - blo)
        if head := next((n for n in range(most) if self._old[alo + n] != self._new[blo + n]), most):
            return Match(alo, blo, head)
        tail = next((n for n in range(most) if self._old[ahi - 1 - n] != self._new[bhi - 1 - n]), most)
        return Match(ahi - tail, bhi - tail, tail)


def unified_lines(old: Sequence[str], new: Sequence[str], context: int = 3) -> Iterator[str]:
    """Yield the hunks of a unified diff, without file headers."""
    for changes in Aligner(old, new).get_grouped_opcodes(context):
        _, old_start, _, new_start, _ = changes[0]
        _, _, old_end, _, new_end = changes[-1]
        yield f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@"
        for tag, old_start, old_end, new_start, new_end in changes:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


def _span(start: int, end: int) -> str:
    if end == start:
        return f"{start},0"
    return f"{end}" if end - start == 1 else f"{start + 1},{end - start}"
