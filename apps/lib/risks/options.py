"""Splitting a command's arguments into options and operands."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

_SHORT_OPTIONS = re.compile(r"-[A-Za-z]")


class Arguments(NamedTuple):
    options: set[str]  # Each short one by itself, and a long one without its value.
    operands: list[str]
    after_dashes: list[str]  # Those of them that follow `--`.

    def has(self, *options: str) -> bool:
        return not self.options.isdisjoint(options)


def arguments_of(words: Sequence[str], valued: Container[str] = ()) -> Arguments:
    """Split words. The value of an option that is `valued` is dropped, so a message is never taken for an option."""
    options: set[str] = set()
    operands: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            rest = list(remaining)
            return Arguments(options, operands + rest, rest)
        if word.startswith("--"):
            options.add(word.partition("=")[0])
            if word in valued:
                next(remaining, None)
        elif _SHORT_OPTIONS.match(word):
            letters = _letters(word, valued)
            options.update(letters)
            if letters[-1] in valued and len(letters) == len(word) - 1:
                next(remaining, None)
        else:
            operands.append(word)
    return Arguments(options, operands, [])


def _letters(word: str, valued: Container[str]) -> list[str]:
    """List the options in a word such as `-am`, up to the first that takes a value."""
    letters = []
    for letter in word[1:]:
        letters.append(f"-{letter}")
        if letters[-1] in valued:
            break
    return letters
