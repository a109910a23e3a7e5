"""What is checked and marked around every format's `read`, so that no reader has to."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from apps.lib.text import safe_text
from apps.stores.corrections import ends_stopped, mark_corrections
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, split_lines
from apps.stores.reading.resuming import NeedsEarlierLines
from apps.stores.reading.values import UNREADABLE
from apps.stores.records import Problem, Reading

if TYPE_CHECKING:
    from apps.stores.format import Unit

Read = Callable[["Unit", Files], Reading]

SHOWN_CHARACTERS = 40


def checked(read: Read, *, resumes: bool) -> Read:
    """Make `read` report the times, numbers and flags that it could not read, with one problem for each kind."""

    def checked_read(unit: "Unit", files: Files) -> Reading:
        if unit.resume and not resumes:  # The point was stored by a release in which this format resumed.
            raise NeedsEarlierLines
        unreadable: dict[str, dict[str, None]] = {}
        token = UNREADABLE.set(unreadable)
        try:
            reading = read(unit, files)
        finally:
            UNREADABLE.reset(token)
        _add_corrections(reading)
        for expected, values in unreadable.items():
            # The problem counts the values of the whole unit, so from now on the unit is read whole.
            if reading.resumed:
                raise NeedsEarlierLines
            reading.resume = None
            reading.problems.append(_problem(expected, list(values), unit.paths, files))
        return reading

    return checked_read


def _add_corrections(reading: Reading) -> None:
    """Mark the corrections, and see that the next reading does not start between a stop and the prompt after it."""
    for session in reading.sessions:
        mark_corrections(session.steps)
    if not reading.resume or not reading.sessions:
        return
    session = reading.sessions[0]
    earlier_steps = reading.resumed.steps if reading.resumed else 0
    if ends_stopped(session.steps[: reading.resume.steps - earlier_steps]):
        reading.resume = None
        if reading.resumed:
            reading.resume = replace(reading.resumed, requests=session.requests)


def _problem(expected: str, values: list[str], paths: tuple[str, ...], files: Files) -> Problem:
    first, *others = values
    cause = f"{safe_text(first)[:SHOWN_CHARACTERS]!r} is not {expected}"
    if others:
        cause += f", nor can {len(others):,} more be read"
    return Problem(*_find(first, paths, files), cause, "The session was imported without such values.")


def _find(value: str, paths: tuple[str, ...], files: Files) -> tuple[str, int | None]:
    """Return the file and the line that hold this value."""
    pattern = re.compile(rb'[:\s\["]%s(?:[,\s}\]"]|$)' % re.escape(value.encode(errors="replace")))
    for path in paths:
        with suppress(OSError, Damaged):
            lines = split_lines(Files(files.root, files.archive).blocks(path))
            for number, (text, _, _) in enumerate(lines, 1):
                if pattern.search(text):
                    return path, number
    return paths[0], None
