"""Storing what was read from a folder: its problems, its bytes in the archive, and its sessions through ingest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from django.db.models import F, QuerySet

from apps.checkpoints.ledger import checkpoint_files
from apps.ingest import titles
from apps.ingest.prepare import PreparedSession
from apps.ingest.replacing import Replacement, Tail
from apps.ingest.run import ingest, refresh
from apps.ingest.steps import StoredStep, stored_steps
from apps.ingest.tombstones import purged_ids
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.format import Unit
from apps.stores.records import Resume
from apps.sync import archiving, duplicate_ids, reused_ids
from apps.sync.problems import replace_problems
from apps.sync.units import UnitReading


def store_readings(source: Source, readings: Sequence[UnitReading]) -> None:
    """Store units, each at most once. The caller holds the source's sync lock, in a transaction."""
    keys = [reading.unit.key for reading in readings]
    had_problems = set(source.problems.filter(unit__in=keys).values_list("unit", flat=True))
    files = archiving.current_files(source, keys)
    _drop_purged(source, [reading for reading in readings if not reading.resumed])
    native_ids = [session.native_id for reading in readings for session in reading.sessions]
    current = {each.native_id: each for each in source.sessions.filter(native_id__in=native_ids, replaced=False)}
    replacements = []
    has_new_titles = False
    for reading in readings:
        unit = reading.unit
        if reading.problems or unit.key in had_problems:
            replace_problems(source, unit.key, reading.problems, reading.resumed, unit.changed.union(reading.copies))
        if reading.titles:
            has_new_titles |= titles.keep_loose_titles(source, unit.key, reading.titles)
        if reading.sessions:
            replacements += _replacements(source, reading, files[unit.key], current)
            continue
        reading.resume = None  # It could hold something of a purged session.
        # A torn read keeps the last good rows, and the archive keeps the bytes that they came from.
        if not reading.problems and not reading.retry:
            _mark_archived(source.sessions.filter(unit=unit.key))
    ingest(source, replacements)
    if has_new_titles:
        refresh(source, titles.borrow_titles(source))
    for reading in readings:
        duplicate_ids.hand_over_comments(source, reading.unit)


def tail_after(point: Resume) -> Tail:
    return Tail(point.steps, {request.key for request in point.requests})


def _drop_purged(source: Source, readings: Sequence[UnitReading]) -> None:
    """Take purged sessions out of the readings, so that neither their bytes nor their problems are kept."""
    purged = purged_ids(source, [session for reading in readings for session in reading.sessions])
    for reading in readings:
        wanted = [session for session in reading.sessions if session.native_id not in purged]
        if reading.sessions and not wanted:
            reading.problems = []
        reading.sessions = wanted


def _replacements(
    source: Source, reading: UnitReading, files: Mapping[str, int], current: Mapping[str, Session]
) -> list[Replacement]:
    """Work out which stored steps are gone, and archive the unit's bytes with the old versions that those need."""
    unit = reading.unit
    tail = tail_after(reading.resumed) if reading.resumed else None
    lost = archiving.lost_versions(source, files, reading, duplicate_ids.files_passed_on(source, unit))
    gone_keys = defaultdict(set)
    continued_ids = []
    needed_files: set[int] = set()
    for prepared in reading.sessions:
        session = current.get(prepared.native_id)
        if not session:
            continue
        stored = stored_steps(session, tail.position_in(session) if tail else 0)
        gone = _gone_steps(stored, prepared, lost.keys())
        if (
            source.format.reuses_ids
            and reused_ids.drops_undamaged_steps(stored, gone, reading.problems, lost)
            and not reused_ids.shares_a_request(session, prepared.record.requests)
        ):
            Session.objects.filter(pk=session.pk).update(replaced=True, archived=True, revision=F("revision") + 1)
            continue
        continued_ids.append(session.pk)
        for step in gone:
            gone_keys[prepared.native_id].add(step.key)
            needed_files |= step.file_ids
        if not tail:
            needed_files |= checkpoint_files(session, without={each.key for _, each in prepared.checkpoints})
    if files and not tail:
        left_out = source.sessions.filter(unit=unit.key).exclude(pk__in=continued_ids)
        _mark_archived(left_out)
        for session in left_out:
            needed_files.update(*(step.file_ids for step in stored_steps(session)))
    file_ids = archiving.keep_copies(source, reading, files, needed_files)
    return [
        Replacement(prepared, unit.key, _has_no_file(prepared, unit), gone_keys[prepared.native_id], tail, file_ids)
        for prepared in reading.sessions
    ]


def _gone_steps(stored: Sequence[StoredStep], prepared: PreparedSession, lost_files: Set[int]) -> list[StoredStep]:
    """Return the steps that the store has dropped.

    A step that is missing although all its bytes are still there was only an earlier interpretation of them.
    """
    keys = {step.key for step in prepared.steps}
    missing = [step for step in stored if step.key not in keys]
    return [step for step in missing if step.gone or not step.file_ids or step.file_ids & lost_files]


def _has_no_file(prepared: PreparedSession, unit: Unit) -> bool:
    """Whether all of a session came from the archive."""
    main_path = prepared.record.path
    if any(path == main_path or path.startswith(f"{main_path}/") for path in unit.present):
        return False
    return set(unit.present).isdisjoint(origin.path for step in prepared.steps for origin in step.origins)


def _mark_archived(sessions: QuerySet[Session]) -> None:
    sessions.filter(archived=False).update(archived=True, revision=F("revision") + 1)
