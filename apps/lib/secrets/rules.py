"""A masking rule, and the quick look that spares it nearly all text.

Python's `re` takes ten times as long to look for many words at once as the Rust engine that pydantic has. That one
only says yes or no, so it decides which rules run, and `re` finds the places.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pydantic_core import SchemaValidator, core_schema

Span = tuple[int, int]


class Rule(NamedTuple):
    """Possessive groups and atomic groups are wrong before Python 3.11.5, so no rule uses them."""

    hint: str  # Found in every text in which `find` finds something, also JSON-escaped. Rust's syntax: no look-around.
    find: Callable[[str], Iterable[Span]]


class Rules:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._has_any_hint = matcher("|".join(f"(?:{rule.hint})" for rule in rules))
        self._rules = [(matcher(rule.hint), rule) for rule in rules]

    def hinted(self, data: bytes) -> list[Rule]:
        """The rules that may find something in a text, given as ASCII."""
        if not self._has_any_hint(data):
            return []
        return [rule for has_hint, rule in self._rules if has_hint(data)]


def as_ascii(text: str) -> bytes:
    """With `?` for any other character, so that offsets agree."""
    return text.encode("ascii", "replace")


def matcher(pattern: str) -> Callable[[bytes], bool]:
    """Says whether ASCII text has a match. Unicode is off, so the engine refuses `.`, `\\S` and negated classes."""
    schema = core_schema.str_schema(pattern=f"(?-u){pattern}", regex_engine="rust-regex")
    return SchemaValidator(schema).isinstance_python
