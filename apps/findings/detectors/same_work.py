"""Telling whether a later command does the work that a failed one was meant to do."""

import re
from functools import lru_cache
from typing import NamedTuple

from apps.findings.detectors.wording import usual_name
from apps.lib.shell import commands_of
from apps.lib.shell.labels import name_of

_RUNS_NO_TEST = {"--collect-only", "--co", "--no-run", "-list", "--list", "--listTests"}
_DOES_NOTHING = {"--help", "--version", "--dry-run"}
_FILTERS = {"-run", "-k", "-t", "--grep", "--filter", "--testNamePattern", "--tests", "-Dtest"}
_VALUED = {"-o", "-c", "-C", "-m", "-p", "-tags", "-timeout", "-count", "--config", "--timeout", "--reporter"}
_TARGET = re.compile(r"(?!-)[\w./@:*\[\]-]+")
_EVERYTHING = re.compile(r"(?:\./)?(?:\.\.\.|\.|tests?/?)?")


class Scope(NamedTuple):
    """What a command was pointed at. With no targets and no filters, that is everything."""

    targets: frozenset[str] = frozenset()
    filters: frozenset[str] = frozenset()
    is_idle: bool = False  # It only compiles, lists or explains.


@lru_cache(maxsize=1024)
def scopes_of(line: str) -> dict[str, list[Scope]]:
    """Return the scopes of a line's commands, by their names."""
    scopes: dict[str, list[Scope]] = {}
    for command in commands_of(line):
        name = name_of(command)
        scopes.setdefault(usual_name(name), []).append(_scope(name, command.words[1:]))
    return scopes


def checks_as_much(later: Scope, failed: Scope, cause: str) -> bool:
    """Whether a check takes in all that a failed one did, or at least the place that its cause names."""
    if later.is_idle and not failed.is_idle:
        return False
    if not all(_selects(pattern, [*failed.filters, cause]) for pattern in later.filters):
        return False
    if not later.targets or any(target in cause for target in later.targets):
        return True
    return bool(failed.targets) and all(_is_within(target, later.targets) for target in failed.targets)


def has_same_object(later: Scope, failed: Scope) -> bool:
    """Whether two commands that are no checks share a target, if both name any."""
    if later.is_idle and not failed.is_idle:
        return False
    if not later.targets or not failed.targets:
        return True
    return not _last_parts(later.targets).isdisjoint(_last_parts(failed.targets))


def _scope(name: str, words: tuple[str, ...]) -> Scope:
    targets = set()
    filters = set()
    remaining = iter(words)
    for word in remaining:
        option, _, value = word.partition("=")
        if option in _FILTERS:
            filters.add(value or next(remaining, ""))
        elif word in _VALUED:
            next(remaining, None)
        elif _TARGET.fullmatch(word) and word.rpartition("/")[2] not in name.split():
            targets.add(word)
    if any(map(_EVERYTHING.fullmatch, targets)):
        targets.clear()
    only_compiles = name == "go test" and "-c" in words
    is_idle = only_compiles or "^$" in filters or not (_RUNS_NO_TEST | _DOES_NOTHING).isdisjoint(words)
    paths = {target.removeprefix("./").removesuffix("...").rstrip("/") for target in targets}
    return Scope(frozenset(paths), frozenset(filters), is_idle)


def _selects(pattern: str, texts: list[str]) -> bool:
    """Whether a filter of tests, such as `Tax|Cart`, has a name that one of the texts has."""
    return any(name in text for name in pattern.split("|") for text in texts)


def _is_within(target: str, others: frozenset[str]) -> bool:
    return any(target == other or target.startswith((f"{other}/", f"{other}::")) for other in others)


def _last_parts(targets: frozenset[str]) -> set[str]:
    return {target.rpartition("/")[2] for target in targets}
