"""Cutting text into the words that the index holds. Done here, not by the database, so that all databases agree."""

import re
import unicodedata
from itertools import filterfalse

LONGEST_WORD = 128  # A longer one is indexed as overlapping pieces.
OVERLAP = 24  # So any part of a word that is this short lies whole in one piece.

_WORD = re.compile(r"[^\W_]+")
_ASCII_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256)).lower()


def fold(text: str) -> str:
    """Without differences of case or of Unicode composition. Turkish dotted and dotless i both become i."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.casefold()).replace("i\u0307", "i").replace("ı", "i")


def words_in(folded: str) -> list[re.Match[str]]:
    return list(_WORD.finditer(folded))


def index_words(text: str) -> set[bytes]:
    """The distinct words, folded. All imported text passes through here, so ASCII never meets a regex."""
    words = set(text.encode().translate(_ASCII_WORDS).split())
    if not text.isascii():
        foreign = list(filterfalse(bytes.isascii, words))
        words.difference_update(foreign)
        words.update(map(str.encode, _WORD.findall(fold(b" ".join(foreign).decode()))))
    if len(text) * 3 > LONGEST_WORD and max(map(len, words), default=0) > LONGEST_WORD:
        long = [word for word in words if len(word) > LONGEST_WORD]
        words.difference_update(long)
        words.update(piece.encode() for word in long for piece in _pieces(word.decode()))
    return words


def entry_words(text: str) -> bytes:
    """What the index is given for a text. Import workers make it, so that the one writer need not."""
    return b" ".join(index_words(text))


def _pieces(word: str) -> list[str]:
    starts = range(0, max(1, len(word) - OVERLAP), LONGEST_WORD - OVERLAP)
    return [word[start : start + LONGEST_WORD] for start in starts]
