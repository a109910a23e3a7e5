"""The only deletion there is: a person's purge, or a source's retention period. The stores' files are not touched."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import connection, transaction
from django.utils import timezone

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.checkpoints.ledger import checkpoint_files
from apps.core.locks import lock
from apps.search import index
from apps.sessions.ids import id_range
from apps.sessions.models import Session
from apps.sources.access import require_manager
from apps.sources.models import Problem, RawFile, Source
from apps.sources.writes import forget_changes
from apps.sync import ownership, reuse, titles
from apps.sync.ingest import refresh
from apps.sync.models import DismissedStore, Tombstone, TrackedUnit
from apps.sync.step_rows import take_steps
from apps.sync.steps import stored_steps
from apps.usage.models import Request


def purge_session(session: Session, *, by: User) -> int:
    """Remove a session with its subagents, and return how many that was."""
    source = session.source
    require_manager(source, by)
    with lock(f"sync-{source.pk}"):
        count = _purge_family(source, session.pk)
        audit(by, "session.purge", session.native_id, source.pk, sessions=count)
    erase_traces()
    return count


def purge_source(source: Source, *, by: User) -> None:
    require_manager(source, by)
    with lock(f"sync-{source.pk}"):
        # A session at a time, so that other writers get their turn. If this is cut short, none comes back.
        for session in source.sessions.all():
            with transaction.atomic():
                _remove(session)
        with transaction.atomic():
            DismissedStore.objects.create(
                kind=source.kind, path=source.path, machine=source.machine, owner=source.owner
            )
            audit(by, "source.purge", source, source.pk)
            source.delete()
    erase_traces()


def expire_sessions(source: Source) -> int:
    """Apply the source's retention period. The caller holds its sync lock."""
    if not source.retention_days:
        return 0
    now = timezone.now()
    cutoff = now - timedelta(days=source.retention_days)
    old = list(source.sessions.top_level().filter(active_at__lt=cutoff).exclude(children__active_at__gte=cutoff))
    idle = (session for session in old if all(each.active_at < cutoff for each in with_subagents([session])))
    count = sum(_purge_family(source, session.pk, expired_at=cutoff) for session in idle)
    if count:
        audit(None, "source.expire", source, source.pk, sessions=count, days=source.retention_days)
        erase_traces()
    return count


def with_subagents(sessions: Sequence[Session]) -> list[Session]:
    return [*sessions, *with_subagents(list(Session.objects.filter(parent__in=sessions)))] if sessions else []


@transaction.atomic
def _purge_family(source: Source, session_id: int, expired_at: datetime | None = None) -> int:
    family = with_subagents(list(source.sessions.filter(pk=session_id)))
    affected = {session.parent_id for session in family if session.parent_id}
    for session in family:
        affected |= ownership.relatives_of(source, session.pk)
        _remove(session, expired_at)
    _remove_raw_bytes(source, {session.unit for session in family}, {session.path for session in family})
    survivors = list(source.sessions.filter(pk__in=affected))
    for survivor in survivors:
        survivor.revision += 1
    refresh(source, survivors)
    return len(family)


def _remove(session: Session, expired_at: datetime | None = None) -> None:
    steps = stored_steps(session)
    first_key = reuse.epitaph(session, steps[0].key) if steps and session.source.format.reuses_ids else ""
    Tombstone.objects.create(
        source=session.source, native_id=session.native_id, first_key=first_key, expired_at=expired_at
    )
    titles.forget_titles(session)
    for _ in take_steps([step.id for step in steps]):
        pass
    Request.objects.filter(id__range=id_range(session.pk)).delete()
    session.delete()


def _remove_raw_bytes(source: Source, units: set[str], paths: set[str]) -> None:
    """A file that also holds a session that stays is kept for that one."""
    needed: set[int] = set()
    for session in source.sessions.filter(unit__in=units):
        needed.update(checkpoint_files(session, without=set()), *(step.file_ids for step in stored_steps(session)))
    files = RawFile.objects.filter(source=source, unit__in=units).exclude(pk__in=needed)
    paths = paths | set(files.values_list("path", flat=True))
    files.delete()
    Problem.objects.filter(source=source, unit__in=units).delete()
    TrackedUnit.objects.filter(source=source, unit__in=units).update(resume=None)
    forget_changes(source, units, paths)


def erase_traces() -> None:
    index.forget_removed()
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
