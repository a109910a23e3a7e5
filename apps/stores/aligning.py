"""Diffs in linear time. difflib alone is quadratic, and cubic where items repeat."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate

COMPARISONS_PER_ITEM = 150


class Aligner(SequenceMatcher[str]):
    """Once its comparisons are spent it finds no more matches, so the diff is coarser and still right."""

    def __init__(self, old: Sequence[str], new: Sequence[str], *, autojunk: bool = True) -> None:
        super().__init__(None, old, new, autojunk)
        # With autojunk, difflib starts no match at an item that makes up over 1% of a long sequence.
        most = len(new) // 100 + 1 if autojunk and len(new) >= 200 else len(new)
        counts = {item: count for item, count in Counter(new).items() if count <= most}
        self._costs = [0, *accumulate(1 + counts.get(item, 0) for item in old)]
        self._left = COMPARISONS_PER_ITEM * (len(old) + len(new))

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        cost = self._costs[-1 if ahi is None else ahi] - self._costs[alo]
        if cost > self._left:
            return Match(alo, blo, 0)
        self._left -= cost
        return super().find_longest_match(alo, ahi, blo, bhi)


def unified_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The hunks of a unified diff, without file headers."""
    for changes in Aligner(old, new).get_grouped_opcodes():
        first, last = changes[0], changes[-1]
        yield f"@@ -{_span(first[1], last[2])} +{_span(first[3], last[4])} @@"
        for tag, old_start, old_end, new_start, new_end in changes:
            yield from (f"{' ' if tag == 'equal' else '-'}{line}" for line in old[old_start:old_end])
            if tag != "equal":
                yield from (f"+{line}" for line in new[new_start:new_end])


def _span(start: int, end: int) -> str:
    return f"{end}" if end - start == 1 else f"{start + (end > start)},{end - start}"
