"""Choosing, in one pass over a text, the few masking rules that could find something in it."""

from collections.abc import Callable, Iterable, Mapping

from ahocorasick_rs import BytesAhoCorasick, Implementation

Span = tuple[int, int]
Rule = Callable[[str], Iterable[Span]]

PIECE_BYTES = 64 * 1024  # Bounds the list of matches in text that is all hints.

_SAME, _LEFT_OUT = bytes.maketrans(b":>", b"==").lower(), b" \t\"'`\\]"


def _squeezed(text: str) -> bytes:
    return text.encode(errors="replace").translate(_SAME, _LEFT_OUT)


class HintedRules:
    """A hint is found whatever its case, and across quotes, spaces and escapes. `:` and `>` count as `=`."""

    def __init__(self, hints: Mapping[Rule, Iterable[str]]) -> None:
        pairs = [(rule, _squeezed(hint)) for rule, texts in hints.items() for hint in texts]
        self._rules = [rule for rule, _ in pairs]
        self._overlap = max(len(hint) for _, hint in pairs)
        finder = BytesAhoCorasick([hint for _, hint in pairs], implementation=Implementation.DFA)
        self._find = finder.find_matches_as_indexes

    def spans(self, text: str) -> list[Span]:
        data = _squeezed(text)
        if len(data) <= PIECE_BYTES and not self._find(data):
            return []
        pieces = (data[start : start + PIECE_BYTES + self._overlap] for start in range(0, len(data), PIECE_BYTES))
        rules = {self._rules[number] for piece in pieces for number, _, _ in self._find(piece, True)}
        return [span for rule in rules for span in rule(text)]
