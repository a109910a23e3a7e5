"""A time, number or flag that cannot be read is unknown, and a problem says so. Readers need not check each one."""

import re
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps

from apps.lib.text import safe_text
from apps.stores.format import Unit
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, split_lines
from apps.stores.reading.resuming import NeedsEarlierLines
from apps.stores.records import Problem, Reading

Read = Callable[[Unit, Files], Reading]

SHOWN_CHARACTERS = 40

_noted: ContextVar[dict[str, dict[str, None]]] = ContextVar("unreadable")


def note(expected: str, value: object) -> None:
    """`expected` completes "… is not". Outside a reader this does nothing."""
    if (noted := _noted.get(None)) is not None:
        noted.setdefault(expected, {})[str(value)[:1000]] = None


def reporting_unreadable(read: Read) -> Read:
    """Gives a format's `read` one problem for each kind of value that it could not read."""

    @wraps(read)
    def reporting(unit: Unit, files: Files) -> Reading:
        noted: dict[str, dict[str, None]] = {}
        token = _noted.set(noted)
        try:
            reading = read(unit, files)
        finally:
            _noted.reset(token)
        if not noted:
            return reading
        # The problem counts the values of the whole unit, so from now on the unit is read whole.
        if reading.resumed:
            raise NeedsEarlierLines
        reading.resume = None
        reading.problems += [_problem(expected, list(values), unit, files) for expected, values in noted.items()]
        return reading

    return reporting


def _problem(expected: str, values: list[str], unit: Unit, files: Files) -> Problem:
    others = f", nor can {len(values) - 1:,} more be read" if values[1:] else ""
    cause = f"{safe_text(values[0])[:SHOWN_CHARACTERS]!r} is not {expected}{others}"
    return Problem(*_place_of(values[0], unit, files), cause, "The session was imported without such values.")


def _place_of(value: str, unit: Unit, files: Files) -> tuple[str, int | None]:
    pattern = re.compile(rb'[:\s\["]%s(?:[,\s}\]"]|$)' % re.escape(value.encode(errors="replace")))
    for path in unit.paths:
        with suppress(OSError, Damaged):
            lines = enumerate(split_lines(Files(files.root, files.archive).blocks(path)), 1)
            if line := next((number for number, (text, _, _) in lines if pattern.search(text)), None):
                return path, line
    return unit.paths[0], None
