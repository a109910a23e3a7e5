"""Cutting text into the words that the index holds. Done here, not by the database, so that all databases agree."""

import re
import unicodedata
from itertools import chain, filterfalse

LONGEST_WORD = 128  # A longer one is indexed as overlapping pieces.
OVERLAP = 24  # So any part of a word that is this short lies whole in one piece.
WORTH_THINNING_BYTES = 2000  # Dropping repeats spares the one writer, and costs a worker twice as much.
STRETCH_BYTES = 2**20

_STRETCH = re.compile(rb".{1,%d}\S*" % STRETCH_BYTES, re.DOTALL)
_WORD = re.compile(r"[^\W_]+")
_ASCII = bytes(range(128))
_SPLIT_AT_ALL = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()
_SPLIT_AT_ASCII = _SPLIT_AT_ALL[:128] + bytes(range(128, 256))
_BLANKED = bytes(byte if byte == ord(" ") else ord("x") for byte in range(256))
_TOO_LONG = b"x" * (LONGEST_WORD + 1)


def fold(text: str) -> str:
    """Remove differences of case and of Unicode composition. Turkish dotted and dotless i both become i."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.casefold()).replace("i\u0307", "i").replace("ı", "i")


def words_in(folded: str) -> list[re.Match[str]]:
    return list(_WORD.finditer(folded))


def entry_words(text: str) -> bytes:
    """Return a text's words as the index takes them: folded, with spaces between. In a short text they may repeat.

    All imported text passes through here, so ordinary text is never shown to a regex.
    """
    data = text.encode()
    is_foreign = not text.isascii() and not all(map(_separates, set(data.translate(None, _ASCII).decode())))
    spaced = data.translate(_SPLIT_AT_ASCII if is_foreign else _SPLIT_AT_ALL)
    if is_foreign:
        words = distinct_words(spaced)
        foreign = list(filterfalse(bytes.isascii, words))
        words.difference_update(foreign)
        spaced = b" ".join(words.union(map(str.encode, _WORD.findall(fold(b" ".join(foreign).decode())))))
    elif len(spaced) > WORTH_THINNING_BYTES:
        spaced = b" ".join(distinct_words(spaced))
    if _TOO_LONG in spaced.translate(_BLANKED):
        return b" ".join({piece.encode() for word in distinct_words(spaced) for piece in _pieces(word.decode())})
    return spaced.strip()


def distinct_words(spaced: bytes) -> set[bytes]:
    """Collect words a stretch at a time, since a list of all of them takes ten times the memory of their text."""
    if len(spaced) <= STRETCH_BYTES:
        return set(spaced.split())
    return set(chain.from_iterable(stretch[0].split() for stretch in _STRETCH.finditer(spaced)))


def _separates(character: str) -> bool:
    """Whether a character ends a word. Arrows, boxes and quotes do, and are all that most output has beyond ASCII."""
    return unicodedata.category(character)[0] in "PSZ"


def _pieces(word: str) -> list[str]:
    if len(word) <= LONGEST_WORD:
        return [word]
    starts = range(0, len(word) - OVERLAP, LONGEST_WORD - OVERLAP)
    return [word[start : start + LONGEST_WORD] for start in starts]
