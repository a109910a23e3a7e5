"""Writing prepared units to the database. Local sync and pushes from other machines both end here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import chain

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from apps.checkpoints.ledger import checkpoint_files, write_checkpoints
from apps.core.bulk import delete_rows, insert_object
from apps.core.locks import lock
from apps.core.times import from_ms
from apps.ingest import figures, inheritance, lasting_facts, namesakes, parents, raw, reuse, titles
from apps.ingest.prepare import Prepared, PreparedSession
from apps.ingest.problems import replace_problems
from apps.ingest.steps import StoredStep, gone_steps, resume_position, stored_steps, write_steps
from apps.search import index
from apps.sessions.ids import packed_id
from apps.sessions.models import Session
from apps.sessions.projects import project_of
from apps.sources.models import Source
from apps.stores import records
from apps.usage.ledger import request_numbers, write_requests
from apps.usage.models import Request
from apps.usage.totals import refresh_totals

MAX_RESUMED_STEPS = 10_000  # Their keys must fit in one query.


class Stored:
    """What the database has of a batch's units, fetched together."""

    def __init__(self, source: Source, units: Sequence[Prepared]) -> None:
        keys = [prepared.unit.key for prepared in units]
        native_ids = [read.record.native_id for prepared in units for read in prepared.sessions]
        self.sessions: dict[str, Session] = {}
        self.replaced: dict[str, list[Session]] = defaultdict(list)
        for session in source.sessions.filter(native_id__in=native_ids):
            if session.replaced:
                self.replaced[session.native_id].append(session)
            else:
                self.sessions[session.native_id] = session
        self.tombstones = list(source.tombstones.filter(native_id__in=native_ids))
        self.raw_files = raw.affected_files(source, units)
        self.units_with_problems = set(source.problems.filter(unit__in=keys).values_list("unit", flat=True))


@dataclass
class Update:
    """One session of a reading, set against what is stored."""

    read: PreparedSession
    session: Session
    after: int = 0  # The position from which the reading resumed.
    stored: list[StoredStep] = field(default_factory=list)
    gone: list[StoredStep] = field(default_factory=list)


def ingest(source: Source, units: Sequence[Prepared]) -> None:
    """Write units, each at most once, in one transaction. The caller holds the source's sync lock."""
    with transaction.atomic(savepoint=False), index.adding_at_once():
        stored = Stored(source, units)
        sessions = [session for prepared in units for session in _write_unit(source, prepared, stored)]
        retitled = titles.borrow_titles(source, sessions, everywhere=titles.write_titles(source, units))
        parents.link_relatives(source, sessions)
        namesakes.hand_over_comments(source, units)
        refresh(source, [*sessions, *retitled])


def refresh(source: Source, sessions: Sequence[Session]) -> None:
    """Recompute all that follows from these sessions' rows, in the sessions that share their history too."""
    by_id = {session.pk: session for session in reversed(sessions)}
    for session in Session.objects.filter(pk__in=inheritance.settle(source, list(by_id)) - by_id.keys()):
        session.revision += 1
        by_id[session.pk] = session
    for session in by_id.values():
        figures.refresh_figures(source, session)
    refresh_totals(list(by_id.values()))


def mark_as_copy(session: Session) -> None:
    """Have the calls that a session holds now count only in the session that they were copied from."""
    with lock(f"sync-{session.source_id}"), transaction.atomic():
        session.refresh_from_db()
        session.revision += 1
        session.facts[lasting_facts.IS_COPY] = "Its tool calls count in the original"
        session.steps.filter(kind=records.Kind.CALL).update(inherited=True, revision=session.revision)
        refresh(session.source, [session])


def continues(source: Source, prepared: Prepared) -> bool:
    """Whether a resumed reading fits after the stored steps. If not, the unit must be read whole."""
    if not prepared.resumed:
        return True
    [read] = prepared.sessions
    if not (session := source.sessions.filter(native_id=read.record.native_id, replaced=False).first()):
        return False
    position = resume_position(session, prepared.resumed)
    numbers = request_numbers(session, read.record.requests)
    earlier, same_key = Q(id__lte=packed_id(session.pk, position)), Q(key__in=[step.key for step in read.steps])
    # A gone step that returns may leave behind a request that was kept only for its sake.
    reaches_back = (same_key & (earlier | Q(gone=True))) | (earlier & Q(request_number__in=numbers.values()))
    return (
        position <= session.step_count
        and session.cwd == read.record.cwd  # Edits are stored relative to it.
        and max(len(read.steps), len(read.checkpoints)) <= MAX_RESUMED_STEPS
        and numbers.keys() <= {request.key for request in prepared.resumed.requests}
        and not session.steps.filter(reaches_back).exists()
    )


def _write_unit(source: Source, prepared: Prepared, stored: Stored) -> list[Session]:
    unit = prepared.unit
    wanted = [read for read in prepared.sessions if prepared.resumed or not _is_purged(source, read, stored)]
    problems = prepared.problems if wanted or not prepared.sessions else []
    if problems or unit.key in stored.units_with_problems:
        replace_problems(source, unit.key, problems, prepared.resumed, unit.changed.union(prepared.copies))
    if not wanted:
        prepared.resume = None  # It would hold something of a purged session.
        # A torn read keeps the last good rows, and the archive keeps the bytes that they came from.
        if not prepared.problems and not prepared.retry:
            _archive(source.sessions.filter(unit=unit.key))
        return []
    files = stored.raw_files[unit.key]
    passed_on = namesakes.files_passed_on(source, unit)
    lost = {pk: path for pk, path in raw.lost_versions(source, files, prepared).items() if path not in passed_on}
    updates = [_compare(source, prepared, read, lost, stored) for read in wanted]
    needed = {file_id for update in updates for step in update.gone for file_id in step.file_ids}
    if files and not prepared.resumed:
        others = source.sessions.filter(unit=unit.key).exclude(
            pk__in=[update.session.pk for update in updates if update.session.pk]
        )
        _archive(others)
        needed.update(file_id for other in others for step in stored_steps(other) for file_id in step.file_ids)
        for update in updates:
            needed |= checkpoint_files(update.session, without={each.key for _, each in update.read.checkpoints})
    file_ids = raw.keep_copies(source, prepared, files, needed)
    for update in updates:
        _write_session(prepared, update, file_ids)
    return [update.session for update in updates]


def _archive(sessions: QuerySet[Session]) -> None:
    sessions.filter(archived=False).update(archived=True, revision=F("revision") + 1)


def _is_purged(source: Source, read: PreparedSession, stored: Stored) -> bool:
    native_id = read.record.native_id
    if not (own := [tombstone for tombstone in stored.tombstones if tombstone.native_id == native_id]):
        return False
    if native_id in stored.sessions and not source.format.reuses_ids:
        return False  # What was purged is an earlier session with this id.
    first_key = read.steps[0].key if read.steps else ""
    times = [read.record.ended_at, *(step.data.columns.at_ms for step in read.steps if step.data)]
    last_active = from_ms(max(filter(None, times), default=read.modified_at))
    return any(
        not reuse.is_another(tombstone.first_key, first_key, read.record.requests)
        and not (tombstone.expired_at and last_active and last_active > tombstone.expired_at)
        for tombstone in own
    )


def _compare(
    source: Source, prepared: Prepared, read: PreparedSession, lost: Mapping[int, str], stored: Stored
) -> Update:
    native_id = read.record.native_id
    if session := stored.sessions.get(native_id):
        after = resume_position(session, prepared.resumed)
        steps = stored_steps(session, after)
        gone = gone_steps(steps, read.steps, lost.keys())
        is_replaced = (
            source.format.reuses_ids
            and not source.machine
            and reuse.drops_undamaged_steps(steps, gone, prepared.problems, lost)
            and not reuse.shares_a_request(session, read.record.requests)
        )
        if not is_replaced:
            return Update(read, session, after, steps, gone)
        Session.objects.filter(pk=session.pk).update(replaced=True, archived=True, revision=F("revision") + 1)
    facts = {} if source.machine else lasting_facts.facts_of_successor(stored.replaced[native_id])
    stored.sessions[native_id] = Session(source=source, native_id=native_id, active_at=timezone.now(), facts=facts)
    return Update(read, stored.sessions[native_id])


def _write_session(prepared: Prepared, update: Update, file_ids: dict[str, int]) -> None:
    session, read = update.session, update.read
    is_new = session.pk is None
    _describe(session, prepared, read)
    if is_new:
        insert_object(session)
    if read.record.title or not session.title_is_borrowed:
        titles.set_title(session, read.record.title, borrowed=False)
    titles.write_anchors(session, read.anchors, extend=bool(prepared.resumed), is_new=is_new)
    keep = {step.request_number for step in update.gone}
    numbers = write_requests(session, read.record.requests, keep=None if prepared.resumed else keep, is_new=is_new)
    if prepared.resumed:
        _withdraw_requests(session, [each for each in prepared.resumed.requests if each.key not in numbers], keep)
    write_steps(
        session,
        update.stored,
        read.steps,
        update.gone,
        after=update.after,
        request_numbers=numbers,
        file_ids=file_ids,
    )
    if read.checkpoints or session.checkpoint_count:
        spans = [raw.spans_of([checkpoint.origin], file_ids) for _, checkpoint in read.checkpoints]
        session.checkpoint_count = write_checkpoints(session, read.checkpoints, spans, whole=not prepared.resumed)


def _withdraw_requests(session: Session, requests: Sequence[records.Request], keep: Set[int | None]) -> None:
    """Those of gone steps stay, as after a whole reading."""
    numbers = request_numbers(session, requests).values()
    delete_rows(Request, [packed_id(session.pk, number) for number in numbers if number not in keep])


def _describe(session: Session, prepared: Prepared, read: PreparedSession) -> None:
    record = read.record
    present = set(prepared.unit.present)
    paths = chain([record.path], (origin.path for step in read.steps for origin in step.origins))
    session.archived = present.isdisjoint(paths) and not any(path.startswith(f"{record.path}/") for path in present)
    session.revision += 1
    session.unit = prepared.unit.key
    session.parent_native_id = record.parent
    session.is_subagent = record.subagent or bool(record.parent)
    session.project = project_of(record.cwd)
    session.recorded_start, session.recorded_end = from_ms(record.started_at), from_ms(record.ended_at)
    session.active_at = from_ms(read.modified_at) or session.active_at
    session.facts = record.facts | lasting_facts.kept_facts(session)
    for name in ("path", "launched_by", "agent", "cwd", "branch", "folder", "precedence"):
        setattr(session, name, getattr(record, name))
