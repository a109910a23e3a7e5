"""Removing sessions and sources from the database. The stores' files are not touched."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.checkpoints.ledger import checkpoint_files
from apps.core.confirming import fingerprint, require_as_shown
from apps.core.locks import lock
from apps.ingest import inheritance, titles, tombstones
from apps.ingest.copies import leave_copies
from apps.ingest.identities import is_random
from apps.ingest.models import PurgedIdentity, Tombstone
from apps.ingest.run import count_again, recount, refresh
from apps.ingest.step_rows import delete_steps
from apps.ingest.steps import stored_steps
from apps.lib.errors import Invalid, NotFound
from apps.projects.changing import forget_unused_changes
from apps.projects.regrouping import regroup_soon
from apps.purge.copies import copies_of
from apps.purge.erasing import EXPIRED_WITHIN, PURGED_WITHIN, erase_expired_text, erase_now, erase_purged_text
from apps.purge.loss import Loss, loss_of, loss_of_source, with_subagents
from apps.sessions.ids import id_range
from apps.sessions.models import NOBODY, Session
from apps.sources.access import is_manager, name_for, require_manager
from apps.sources.locking import sync_locks
from apps.sources.models import Problem, RawFile, Source
from apps.sources.writes import forget_changes
from apps.sync.models import DismissedStore, TrackedUnit
from apps.usage.models import Request


@dataclass(frozen=True, slots=True)
class Copy:
    session: Session
    loss: Loss
    can_purge: bool


@dataclass(frozen=True, slots=True)
class SessionPurge:
    """What purging a session removes, and the copies that may go with it."""

    loss: Loss
    copies: list[Copy]

    @property
    def losses(self) -> list[Loss]:
        return [self.loss, *(copy.loss for copy in self.copies)]

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.losses)


@dataclass(frozen=True, slots=True)
class Purged:
    sessions: int  # With their subagents.
    copies_left: list[int]


def plan_session_purge(session: Session, user: User) -> SessionPurge:
    require_manager(session.source, user)
    copies = []
    for copy in copies_of(session, user):
        copies.append(Copy(copy, loss_of(with_subagents([copy])), is_manager(copy.source, user)))
    return SessionPurge(loss_of(with_subagents([session])), copies)


def purge_session(session: Session, *, by: User, copies: Collection[int] = (), shown: str | None = None) -> Purged:
    """Remove a session with its subagents, and likewise those of its copies whose ids are given."""
    require_manager(session.source, by)
    asked = Session.objects.filter(pk__in=[session.pk, *copies])
    with sync_locks(Session.objects.filter(Q(pk__in=asked) | Q(copy_of__in=asked)).values_list("source", flat=True)):
        current = asked.filter(pk=session.pk).first()
        if not current:
            raise NotFound("There is no such session. It may just have been purged.")
        plan = plan_session_purge(current, by)
        require_as_shown(shown, plan.losses)
        chosen = _chosen_copies(plan, copies, by)
        count = 0
        for each in [current, *chosen]:
            count += _purge_with_duplicates(each, by)
    _tidy_up()
    return Purged(count, [copy.session.pk for copy in plan.copies if copy.session not in chosen])


def purge_for_machine(sessions: Sequence[Session], *, by: User) -> None:
    """Remove sessions that their machine has purged. Of a duplicate, that means its original too, if it is theirs.

    The caller has their words erased.
    """
    for session in sessions:
        copies = Session.objects.copies_of(session)
        with sync_locks(copies.values_list("source", flat=True)):
            original = copies.filter(copies=session, copies__is_duplicate=True, source__owner=by).first()
            _purge_with_duplicates(original or session, by)


def _purge_with_duplicates(session: Session, by: User) -> int:
    """Remove a session with its subagents and its duplicates, and return how many that was without the latter."""
    with transaction.atomic():
        for duplicate in session.copies.filter(visibility=NOBODY):
            purge_family(duplicate.source, duplicate.pk)
        removed = purge_family(session.source, session.pk)
        if removed:
            audit(by, "session.purge", session.native_id, session.source_id, sessions=removed)
    return removed


def purge_source(source: Source, *, by: User, shown: str | None = None) -> None:
    require_manager(source, by)
    remove_source(source, by=by, shown=shown, for_good=bool(source.machine))


def remove_source(source: Source, *, by: User, shown: str | None = None, for_good: bool = False) -> None:
    """Purge a source for a caller that has decided whether this person may.

    With `for_good`, its sessions do not return from another machine either, but those that have a copy here stay.
    """
    with lock(f"sync-{source.pk}"):
        if not Source.objects.contains(source):
            raise NotFound("There is no such source. It may just have been purged.")
        require_as_shown(shown, loss_of_source(source))
        dismissal = _dismissal_of(source)
        # A session at a time, so that other writers get their turn. If this is cut short, none comes back.
        for session in source.sessions.all():
            with transaction.atomic():
                if for_good and not session.copy_of_id and not session.copies.exists():
                    _keep_out(session)
                _remove(session, with_its_source=True)
        with transaction.atomic():
            dismissal.save()
            audit(by, "source.purge", name_for(source, by), source.pk)
            source.delete()
    _tidy_up()


def _tidy_up() -> None:
    recount.drain()
    forget_unused_changes()
    erase_now(erase_purged_text)


def expire_sessions(source: Source) -> int:
    """Apply the source's retention period, and return how many sessions went. The caller holds its sync lock."""
    # A session in a folder may have been resumed since the last sync, so it is known to be idle only until then.
    known_until = timezone.now() if source.machine else source.synced_at
    if not source.retention_days or not known_until:
        return 0
    cutoff = known_until - timedelta(days=source.retention_days)
    return expire(source, idle_sessions(source, cutoff), cutoff, by=None)


def cutoff_of(retention_days: int) -> datetime:
    return timezone.now() - timedelta(days=retention_days)


def idle_sessions(source: Source, cutoff: datetime) -> list[Session]:
    """The top-level sessions in which nothing has happened since then, at any depth."""
    old = list(source.sessions.top_level().filter(active_at__lt=cutoff).exclude(children__active_at__gte=cutoff))
    top_of: dict[int | None, int] = {}
    active_tops = set()
    for session in with_subagents(old):
        top_of[session.pk] = top_of.get(session.parent_id, session.pk)
        if session.active_at >= cutoff:
            active_tops.add(top_of[session.pk])
    return [session for session in old if session.pk not in active_tops]


def expire(source: Source, idle: Sequence[Session], cutoff: datetime, *, by: User | None) -> int:
    count = 0
    for session in idle:
        count += purge_family(source, session.pk, expired_at=cutoff)
    if count:
        audit(by, "source.expire", name_for(source, by), source.pk, sessions=count, days=source.retention_days)
    return count


def _chosen_copies(plan: SessionPurge, ids: Collection[int], user: User) -> list[Session]:
    chosen = [copy.session for copy in plan.copies if copy.session.pk in ids]
    if len(chosen) < len(set(ids)):
        raise Invalid("copies", "One of those is not a copy of this session. Nothing was removed.")
    for session in chosen:
        require_manager(session.source, user)
    return chosen


def _dismissal_of(source: Source) -> DismissedStore:
    """The unsaved record that a store was purged. A pushed one never returns, so its sessions need no mention."""
    dismissal = DismissedStore(
        kind=source.kind, path=source.path, machine=source.machine, owner=source.owner, visibility=source.visibility
    )
    if not source.machine:
        purged = source.tombstones.filter(expired_at=None)
        dismissal.purged_sessions = list(purged.values_list("native_id", "first_key"))
    return dismissal


@transaction.atomic
def purge_family(source: Source, session_id: int, expired_at: datetime | None = None) -> int:
    """Remove a session and its subagents, and return how many that was. The caller holds the source's sync lock."""
    family = with_subagents(list(source.sessions.filter(pk=session_id)))
    affected = {session.parent_id for session in family if session.parent_id}
    active_at = None
    if expired_at:
        active_at = max(session.active_at for session in family)
    for session in family:
        affected |= inheritance.relatives_of(source, session.pk)
        _remove(session, expired_at, active_at)
        if not expired_at:
            _keep_out(session)
    _remove_raw_bytes(source, {session.unit for session in family}, {session.path for session in family})
    survivors = list(source.sessions.filter(pk__in=affected))
    for survivor in survivors:
        survivor.revision += 1
    refresh(source, survivors)
    return len(family)


def _keep_out(session: Session) -> None:
    """Keep a session's copies out of every source. An empty one with only a name may be anyone's."""
    if session.identity and (session.step_count or is_random(session.native_id)):
        PurgedIdentity.objects.get_or_create(identity=session.identity)


def _remove(
    session: Session,
    expired_at: datetime | None = None,
    active_at: datetime | None = None,
    *,
    with_its_source: bool = False,
) -> None:
    """Replace a session with a tombstone, and ask for its words to be erased. The caller has a transaction open."""
    count_again(leave_copies(session.pk, keep_hidden=not with_its_source))
    steps = stored_steps(session)
    first_key = ""
    if steps and session.source.format.reuses_ids:
        first_key = tombstones.first_key_of(session, steps[0].key)
    Tombstone.objects.create(
        source=session.source,
        native_id=session.native_id,
        first_key=first_key,
        expired_at=expired_at,
        active_at=active_at,
        made_at=None if with_its_source else timezone.now(),
    )
    titles.forget_titles(session)
    delete_steps([step.id for step in steps])
    Request.objects.filter(id__range=id_range(session.pk)).delete()
    if session.cwd or session.remote:
        regroup_soon()
    session.delete()
    if expired_at:
        erase_expired_text.ask(within=EXPIRED_WITHIN)
    else:
        erase_purged_text.ask(within=PURGED_WITHIN)


def _remove_raw_bytes(source: Source, units: set[str], paths: set[str]) -> None:
    """Delete the archived files of these units, but for those that a remaining session needs."""
    needed: set[int] = set()
    for session in source.sessions.filter(unit__in=units):
        needed.update(checkpoint_files(session, without=set()))
        for step in stored_steps(session):
            needed.update(step.file_ids)
    files = RawFile.objects.filter(source=source, unit__in=units).exclude(pk__in=needed)
    paths = paths | set(files.values_list("path", flat=True))
    files.delete()
    Problem.objects.filter(source=source, unit__in=units).delete()
    TrackedUnit.objects.filter(source=source, unit__in=units).update(resume=None)
    forget_changes(source, units, paths)
