"""Reading one unit's files into prepared sessions. This needs no Django, so workers can run it."""

import errno
import logging
import os
from collections.abc import Mapping, Set
from pathlib import Path

import msgspec
from msgspec.structs import replace

from apps.ingest.prepare import PreparedSession, prepare_session
from apps.lib.hashing import digest
from apps.lib.text import safe_text
from apps.sessions.ids import MAX_NUMBER
from apps.stores.format import Unit
from apps.stores.reading.files import Copy, Files, Kept
from apps.stores.reading.resuming import NeedsEarlierLines
from apps.stores.records import NOT_READ, Problem, Reading, Resume
from apps.stores.registry import FORMATS

logger = logging.getLogger(__name__)

READER_FAILED = "Tracedesk failed to read it"  # Sync finds stored problems by these words, to try again.


class UnitReading(msgspec.Struct):
    """A `Reading` whose sessions are prepared, with the bytes that the archive lacks."""

    unit: Unit
    sessions: list[PreparedSession] = []
    problems: list[Problem] = []
    titles: dict[int, str] = {}
    resumed: Resume | None = None
    resume: Resume | None = None
    copies: dict[str, Copy] = {}
    retry: bool = False  # The failure may pass without the files changing.


def read_unit(
    kind: str,
    root: Path,
    unit: Unit,
    archive: Mapping[str, Kept] | None = None,
    stored: Set[int] = frozenset(),
    original: Mapping[str, Kept] | None = None,
) -> UnitReading:
    """Read a unit, turning a failure into a problem. What has a digest in `stored` is not prepared again.

    Raises `NeedsEarlierLines` if the unit's resume point does not hold.
    """
    files = Files(root, archive, original)
    try:
        reading = prepare_reading(kind, unit, FORMATS[kind].read(unit, files), stored)
    except NeedsEarlierLines:
        raise
    except FileNotFoundError:
        return UnitReading(unit, retry=True)
    except OSError as error:
        path = os.path.relpath(error.filename, root) if os.path.isabs(error.filename or "") else unit.paths[0]
        problem = Problem(path, None, f"it cannot be read ({error.strerror})", NOT_READ)
        return UnitReading(unit, problems=[problem], retry=error.errno != errno.EFBIG)
    except Exception as error:  # One store's oddity must not stop the import of all the others.
        logger.exception("The %s reader failed on %s", kind, unit.paths[0])
        cause = f"{READER_FAILED} ({type(error).__name__})"
        return UnitReading(unit, problems=[Problem(unit.paths[0], None, cause, NOT_READ)])
    reading.copies = files.copies
    reading.retry = not files.missed.isdisjoint(unit.present)  # It was listed, so it may be back unchanged.
    for session in reading.sessions:
        if not session.record.ended_at:
            session.modified_at = _modified_at(root / session.record.path)
    return reading


def prepare_reading(kind: str, unit: Unit, reading: Reading, stored: Set[int] = frozenset()) -> UnitReading:
    prepared = UnitReading(unit, resumed=reading.resumed, resume=reading.resume)
    for session in reading.sessions:
        if max(len(session.steps), len(session.requests)) > MAX_NUMBER:
            raise OSError(errno.EFBIG, f"the session has more than {MAX_NUMBER:,} steps")
        prepared.sessions.append(prepare_session(kind, session, stored))
    prepared.problems = [replace(problem, cause=safe_text(problem.cause)) for problem in reading.problems]
    prepared.titles = {digest(anchor.encode()): safe_text(title) for anchor, title in reading.titles.items()}
    return prepared


def _modified_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns // 1_000_000
    except (OSError, ValueError):
        return None
