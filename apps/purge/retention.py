"""Retention: expiring idle sessions as time passes, and when a source's period is changed."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet

from apps.accounts.models import User
from apps.core.confirming import require_as_shown
from apps.core.locks import lock
from apps.ingest.models import Tombstone
from apps.jobs.job import job
from apps.purge.erasing import erase_expired_text, erase_now
from apps.purge.loss import Loss, loss_of, with_subagents
from apps.purge.removal import cutoff_of, expire, expire_sessions, idle_sessions
from apps.sources.access import require_manager
from apps.sources.managing import change_source, check_retention
from apps.sources.models import Source
from apps.sync.late_forks import OUTDATED
from apps.sync.models import TrackedFile, TrackedUnit


@dataclass(frozen=True, slots=True)
class RetentionChange:
    """What saving a source's settings did to its sessions."""

    loss: Loss
    sessions_may_return: bool = False


@job("Applying retention", every=timedelta(minutes=10))
def apply_retention() -> None:
    """Expire the idle sessions of every source. It waits for a sync only where there is something to do."""
    for source in Source.objects.all():
        if source.retention_days and idle_sessions(source, cutoff_of(source.retention_days)):
            with lock(f"sync-{source.pk}"):
                if current := Source.objects.filter(pk=source.pk).first():
                    expire_sessions(current)


def loss_by_retention(source: Source, days: int, user: User) -> Loss:
    """What would go now if the source kept its sessions for so many days."""
    require_manager(source, user)
    check_retention(days)
    return loss_of(with_subagents(idle_sessions(source, cutoff_of(days))))


def change_settings(source: Source, *, by: User, shown: str | None = None, **settings: Any) -> RetentionChange:
    """Save the settings, and apply a new retention period at once. Nothing is saved unless it goes as `shown`."""
    before = source.retention_days
    days = settings.get("retention_days", before)
    if days == before:
        change_source(source, by=by, **settings)
        return RetentionChange(Loss())
    require_manager(source, by)
    check_retention(days)
    with lock(f"sync-{source.pk}"):
        idle = []
        if days:
            cutoff = cutoff_of(days)
            idle = idle_sessions(source, cutoff)
        loss = loss_of(with_subagents(idle))
        if idle:
            require_as_shown(shown, loss)
        with transaction.atomic():
            change_source(source, by=by, **settings)
            is_longer = (days or math.inf) > (before or math.inf)
            may_return = is_longer and _let_return(source)
        if idle:
            expire(source, idle, cutoff, by=by)
    if idle:
        erase_now(erase_expired_text)
    return RetentionChange(loss, may_return)


def _let_return(source: Source) -> bool:
    """Have the next sync or push bring back the expired sessions that the period now covers. False if there is none."""
    covered = source.tombstones.exclude(expired_at=None)
    if source.retention_days:
        # One whose age was not recorded returns too, and expires again if it is too old.
        covered = covered.exclude(active_at__lt=cutoff_of(source.retention_days))
    if not covered.exists():
        return False
    if source.machine:
        _ask_for_again(source, covered)
    else:
        _read_again(source)
    covered.delete()
    return True


def _read_again(source: Source) -> None:
    """Have the next sync read every unit that has files, as nothing records which held the expired sessions."""
    with_files = TrackedFile.objects.filter(source=source).exclude(stamp="").values("unit")
    TrackedUnit.objects.filter(source=source, unit__in=with_files).update(version=OUTDATED)
    Source.objects.filter(pk=source.pk).update(listing_digest=None)


def _ask_for_again(source: Source, tombstones: QuerySet[Tombstone]) -> None:
    """Have the next push send these sessions again, by deleting the server's receipts for them."""
    receipts: Any = apps.get_model("push", "PushedSession").objects  # Pushing lies a layer above.
    expired = receipts.filter(source=source, session=None, native_id__in=tombstones.values("native_id"))
    expired.exclude(native_id__in=source.tombstones.filter(expired_at=None).values("native_id")).delete()
