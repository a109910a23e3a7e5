"""Taking back what a machine no longer shares, or has purged."""

from collections.abc import Collection, Mapping

from django.db import transaction

from apps.core.bulk import in_batches
from apps.ingest.run import recount
from apps.projects.changing import forget_unused_changes
from apps.purge.erasing import PURGED_WITHIN, erase_now, erase_purged_text
from apps.purge.loss import with_subagents
from apps.purge.removal import purge_for_machine, remove_source
from apps.push import messages
from apps.push.models import PushedConfig, PushedSession
from apps.push.server.machines import Pusher
from apps.push.server.sessions import take_stand_in
from apps.push.server.sources import pushed_source, receiving, shared_elsewhere
from apps.push.server.stripping import forget_purged_ids, narrow_sessions
from apps.sessions.models import Session
from apps.sources.models import Source, Visibility
from apps.sync.run import ask_for_jobs_after_sync


def withdraw(pusher: Pusher, alias: str, withdrawal: messages.Withdrawal) -> None:
    with receiving(pusher, alias) as (_, source):
        _hide_copies(pusher, source, withdrawal.elsewhere)
        narrow_sessions(source, with_subagents(_sessions(source, withdrawal.private)), Visibility.PRIVATE)
        narrow_sessions(source, with_subagents(_sessions(source, withdrawal.totals)), Visibility.TOTALS)
        for some in in_batches(list(withdrawal.configs)):
            receipts = PushedConfig.objects.filter(alias__in=some)
            source.config_entries.filter(pk__in=receipts.values("entry")).delete()
        purged = _sessions(source, withdrawal.purged)
    purge_for_machine(purged, by=pusher.owner)
    _erase()


def narrow_source(pusher: Pusher, alias: str) -> None:
    """Narrow all of a source to what its machine last offered, going on from any earlier try."""
    with receiving(pusher, alias) as (pushed, source):
        if pushed.offered == Visibility.TEAM:
            return
        wider = list(source.sessions.exclude(offered__in=[pushed.offered, Visibility.PRIVATE]))
        narrow_sessions(source, wider, pushed.offered)
        with transaction.atomic():
            removed, _ = source.config_entries.all().delete()
            forget_purged_ids(source)
            if removed:
                erase_purged_text.ask(within=PURGED_WITHIN)
    if wider or removed:
        _erase()


def purge_pushed_source(pusher: Pusher, alias: str) -> None:
    """Remove a source that was purged on its machine. It may be pushed again if it is added again there."""
    pushed, source = pushed_source(pusher, alias)
    remove_source(source, by=pusher.owner)
    pushed.delete()


def _hide_copies(pusher: Pusher, source: Source, identities: Mapping[str, int]) -> None:
    for alias, identity in identities.items():
        twin = shared_elsewhere(pusher).filter(identity=identity).first()
        if twin and not PushedSession.objects.filter(source=source, alias=alias).exists():
            with transaction.atomic():
                take_stand_in(source, alias, twin)
                narrow_sessions(source, _sessions(source, [alias]), Visibility.PRIVATE)


def _sessions(source: Source, aliases: Collection[str]) -> list[Session]:
    found: list[Session] = []
    for some in in_batches(list(aliases)):
        receipts = PushedSession.objects.filter(source=source, alias__in=some)
        found += source.sessions.filter(pk__in=receipts.values("session"))
    return found


def _erase() -> None:
    ask_for_jobs_after_sync()
    recount.drain()
    forget_unused_changes()
    erase_now(erase_purged_text)
