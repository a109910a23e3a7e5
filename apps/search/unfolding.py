"""From a place in folded text back to the place in the text. They differ after letters such as ß."""

import re
from bisect import bisect_right

from apps.search.words import fold

# A block ends at white space where it can, so that no accent is parted from its letter.
_BLOCK = re.compile(r".{1,256}\S{0,64}", re.DOTALL)


class Unfolder:
    """Walks through a text once, so it must be asked for rising offsets."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._blocks = (match[0] for match in _BLOCK.finditer(text))
        self._block = ""
        self._start = 0
        self._folded_start = 0
        self._folded_end = 0

    def offset(self, folded_offset: int) -> int:
        if self._text.isascii():
            return folded_offset
        while self._folded_end < folded_offset and (following := next(self._blocks, "")):
            self._start += len(self._block)
            self._block = following
            self._folded_start = self._folded_end
            self._folded_end += len(fold(following))
        return self._start + self._within_block(folded_offset - self._folded_start)

    def _within_block(self, folded_offset: int) -> int:
        block = self._block
        if len(block) == len(block.casefold()) == self._folded_end - self._folded_start:
            return folded_offset
        return bisect_right(range(len(block) + 1), folded_offset, key=lambda end: len(fold(block[:end]))) - 1
