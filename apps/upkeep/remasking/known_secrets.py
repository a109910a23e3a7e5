"""The secrets that one session is known to hold, for the texts in which the rules can no longer see them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from apps.lib.decoding import text_of
from apps.lib.secrets import MASK
from apps.lib.secrets.values import looks_like_password
from apps.lib.text import clean, safe_text, safe_value
from apps.sessions.content import Content, RawSpan, searchable_text
from apps.sources.archive import archived_bytes
from apps.stores.reading.jsonl import value_or_text

SHORTEST_PART = 3  # A shorter one is more likely the punctuation around a secret.
LONGEST_REST = 300
CONTEXT_LENGTH = 8

MASK_WITH_REST = re.compile(rf"""{re.escape(MASK)}(?=[^\s"'\\])""")


class KnownSecrets:
    def __init__(self) -> None:
        self._secrets: set[tuple[str, str]] = set()  # Each after the text that must precede it.
        self._endings: set[str] = set()  # Of those in the archive.
        self._records_read: set[tuple[int, int, int | None]] = set()

    def learn(self, text: str, masked: str) -> None:
        """Remember what masking took out of a text. A password that is a plain word counts only after its name."""
        for before, secret in _hidden_parts(text, masked):
            context = "" if looks_like_password(secret) else re.sub(r"\s+", " ", before[-CONTEXT_LENGTH:])
            self._secrets.add((context, secret))

    def learn_from_archive(self, spans: Sequence[RawSpan]) -> None:
        """Remember the secrets of the records that a step was read from, which are whole there."""
        records = {(span.file_id, span.offset, span.length) for span in spans} - self._records_read
        self._records_read |= records
        for place in records:
            record = value_or_text(text_of(archived_bytes(*place)))
            for _, secret in _hidden_parts(clean(_strings_in(record)), _strings_in(safe_value(record))):
                self._endings.update(secret[-length:] for length in range(SHORTEST_PART, LONGEST_REST))

    def mended(self, value: Any) -> Any:
        """Return a JSON value without the ends of secrets that earlier rules left after their masks."""
        if not self._endings:
            return value
        if isinstance(value, dict):
            return {key: self.mended(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.mended(item) for item in value]
        if not isinstance(value, str):
            return value
        first, *rests = value.split(MASK)
        return MASK.join([first, *map(self._without_ending, rests)])

    def masked(self, text: str) -> str:
        """Mask a quote, title or comment, which may lack the secret's name, its line ends, or its second half."""
        for context, secret in sorted(self._secrets, key=lambda known: len(known[1]), reverse=True):
            text = text.replace(context + secret, context + MASK)
            text = _without_cut_secret(text, context, secret)
        return safe_text(self.mended(text))

    def _without_ending(self, rest: str) -> str:
        for length in range(min(len(rest), LONGEST_REST), SHORTEST_PART - 1, -1):
            if rest[:length] in self._endings:
                return rest[length:]
        return rest


def _strings_in(value: Any) -> str:
    return searchable_text(Content(arguments=value), None)


def _hidden_parts(text: str, masked: str) -> Iterator[tuple[str, str]]:
    """Yield what each mask took the place of, after the text that precedes it."""
    pieces = masked.split(MASK)
    start = len(pieces[0])
    for number, (before, after) in enumerate(pairwise(pieces), start=2):
        end = len(text) - len(after) if number == len(pieces) else text.find(after, start + 1)
        if end < 0:
            return
        if end - start > SHORTEST_PART and text[start:end] != MASK:
            yield before, text[start:end]
        start = end + len(after)


def _without_cut_secret(text: str, context: str, secret: str) -> str:
    if not text.endswith("…"):
        return text
    for length in range(min(len(secret), len(text)), SHORTEST_PART - 1, -1):
        if text.endswith(f"{context}{secret[:length]}…"):
            return f"{text[: -length - 1]}{MASK}…"
    return text
