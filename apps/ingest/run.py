"""The entry to ingest: replace sessions or add to them, and recompute all that follows from their rows."""

from collections.abc import Iterable, Sequence, Set

from django.db import transaction
from django.utils import timezone

from apps.core.bulk import in_batches
from apps.core.locks import lock
from apps.ingest import copies, inheritance, parents, titles
from apps.ingest.added_facts import EARLIER_HOLDERS, IS_COPY, STANDS_APART
from apps.ingest.adding import Addition
from apps.ingest.figures import refresh_figures
from apps.ingest.identities import NONE, identity_of
from apps.ingest.overlap import leave_shared_rows, take_back_rows
from apps.ingest.replacing import Replacement
from apps.ingest.tombstones import purged_ids
from apps.jobs.job import job
from apps.projects.choices import whereabouts_of
from apps.projects.locating import locate, place_of
from apps.projects.regrouping import regroup_soon
from apps.projects.visibility import refresh_visibility
from apps.search import index
from apps.sessions.models import Session
from apps.sessions.worktrees import Checkout
from apps.sources.models import Source
from apps.stores.records import Kind
from apps.usage.totals import refresh_totals


def ingest(source: Source, changes: Sequence[Replacement | Addition]) -> None:
    """Write sessions in one transaction, leaving out purged ones. The caller holds the source's sync lock."""
    with transaction.atomic(savepoint=False), index.adding_at_once():
        purged = purged_ids(source, [change.session for change in changes if not change.tail])
        wanted = [change for change in changes if change.tail or change.session.native_id not in purged]
        by_native_id = _sessions_for(source, [change.session.native_id for change in wanted])
        relative_ids: set[int] = set()
        must_regroup = False
        earlier = {session.pk: _basis_of_visibility(session) for session in by_native_id.values() if session.pk}
        for change in wanted:
            session = by_native_id[change.session.native_id]
            must_regroup |= _describe(session, change)
            relative_ids |= _write(session, change)
            _identify(session, change)
        if must_regroup:
            regroup_soon()
        sessions = list(by_native_id.values())
        titles.borrow_titles(source, sessions)
        parents.link_parents(source, sessions)
        relatives = _save_with_figures(source, sessions, relative_ids)
        refresh_visibility(each.pk for each in sessions if earlier.get(each.pk) != _basis_of_visibility(each))
        count_again(copies.link_copies(source, [*sessions, *relatives]))


def refresh(source: Source, sessions: Sequence[Session]) -> None:
    """Save sessions whose rows were changed in place, and recompute their figures and their relatives'."""
    relative_ids: set[int] = set()
    for session in sorted(sessions, key=inheritance.rank):
        relative_ids |= inheritance.claim(session)
    _save_with_figures(source, sessions, relative_ids)


def mark_as_copy(session: Session) -> None:
    """Have the calls that a session holds now count only in the session that they were copied from."""
    with lock(f"sync-{session.source_id}"), transaction.atomic():
        session.refresh_from_db()
        session.revision += 1
        session.facts[IS_COPY] = "Its tool calls count in the original"
        session.steps.filter(kind=Kind.CALL).update(inherited=True, revision=session.revision)
        refresh(session.source, [session])


def set_apart(session: Session) -> None:
    """Keep a session that was written on purpose from being taken for a duplicate of its equal in another store."""
    with lock(f"sync-{session.source_id}"), transaction.atomic():
        session.refresh_from_db()
        session.revision += 1
        session.identity = NONE
        session.facts[STANDS_APART] = "Another store holds the same"
        session.save(update_fields=["revision", "identity", "facts"])
        count_again(copies.relink([session.pk]))


def count_again(session_ids: Iterable[int]) -> None:
    for session_id in session_ids:
        recount.ask(session_id)


@job("Counting a session’s copies once")
def recount(session_id: int) -> None:
    """Work out a copy's figures again, under the lock of its own source."""
    for source in Source.objects.filter(sessions=session_id):
        with lock(f"sync-{source.pk}"), transaction.atomic():
            for session in source.sessions.filter(pk=session_id):
                session.revision += 1
                take_back_rows(session)
                refresh(source, [session])


@job("Looking for copies of sessions")
def link_late_copies() -> None:
    for some in in_batches(copies.unlinked_sessions()):
        with transaction.atomic():
            count_again(copies.relink(some))
    recount.drain()


def _identify(session: Session, change: Replacement | Addition) -> None:
    if STANDS_APART in session.facts or session.source.sample:
        session.identity = NONE
    elif isinstance(change, Replacement) and not change.tail:
        session.identity = change.session.identity or session.identity or NONE
    elif not session.identity or not change.tail or change.tail.steps_before < 2:
        session.identity = stored_identity(session)


def stored_identity(session: Session) -> int:
    if not session.has_text or session.source.sample:
        return NONE
    beginning = session.steps.filter(gone=False).values_list("key", "at_ms")[:2]
    return identity_of(session.source.kind, session.native_id, beginning)


def _basis_of_visibility(session: Session) -> tuple[object, ...]:
    return session.parent_id, session.offered, whereabouts_of(session, "")


def _sessions_for(source: Source, native_ids: Sequence[str]) -> dict[str, Session]:
    """Return the session that has each id now, or a new unsaved one."""
    sessions = {}
    holders: dict[str, int] = {}
    for session in source.sessions.filter(native_id__in=native_ids):
        if not session.replaced:
            sessions[session.native_id] = session
        elif not source.machine:  # A pushed session brings the sender's count.
            count = 1 + session.facts.get(EARLIER_HOLDERS, 0)
            holders[session.native_id] = max(count, holders.get(session.native_id, 0))
    for native_id in native_ids:
        if native_id not in sessions:
            facts = {EARLIER_HOLDERS: holders[native_id]} if native_id in holders else {}
            sessions[native_id] = Session(source=source, native_id=native_id, active_at=timezone.now(), facts=facts)
    return sessions


def _describe(session: Session, change: Replacement | Addition) -> bool:
    """Set a session's own columns, and return whether it tells something new about projects."""
    record = change.session.record
    before = place_of(session)
    change.describe(session)
    return locate(session, Checkout(record.checkout, record.main_checkout, record.remote), before)


def _write(session: Session, change: Replacement | Addition) -> set[int]:
    """Write one session's rows, and return the ids of the relatives that this affects."""
    session.revision += 1
    if session.pk is None:
        session.save()
        change.write_rows(session)
        relative_ids = inheritance.claim(session)
        _withhold_with_its_original(session, relative_ids)
        return relative_ids
    session.save(update_fields=["precedence"])  # The next session of the batch may be ranked against it.
    return inheritance.change_rows(session, change.write_rows)


def _withhold_with_its_original(session: Session, former_owners: set[int]) -> None:
    """A new fork of a withheld session holds that one's text."""
    if session.shares_history and not session.is_subagent:
        originals = Session.objects.filter(pk__in=inheritance.owners_for(session) | former_owners)
        if originals.filter(withheld=True).exists():
            session.withheld = True
            session.save(update_fields=["withheld"])


def _save_with_figures(source: Source, sessions: Sequence[Session], relative_ids: Set[int]) -> list[Session]:
    """Save these sessions and their relatives, and return the latter."""
    relatives = list(Session.objects.filter(pk__in=relative_ids - {session.pk for session in sessions}))
    for relative in relatives:
        relative.revision += 1
    for session in [*sessions, *relatives]:
        if session.copy_of_id and not session.is_duplicate:
            leave_shared_rows(session)
        refresh_figures(source, session)
    refresh_totals([*sessions, *relatives])
    return relatives
