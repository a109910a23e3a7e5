"""Identifying the sessions that an earlier version stored, and linking their copies."""

from collections.abc import Iterator, Sequence

from django.db import transaction

from apps.core.bulk import in_batches
from apps.core.locks import lock
from apps.ingest import copies
from apps.ingest.run import count_again, recount, stored_identity
from apps.sessions.models import Session
from apps.sources.models import Source


def identify_earlier_sessions() -> None:
    """Once it is done, this costs one query. All are identified first, since totals take their copy's identity."""
    waiting = list(Session.objects.filter(identity=None).order_by("pk").values_list("pk", "source"))
    if not waiting:
        return
    for _, sessions in _batches(waiting):
        for session in sessions:
            session.identity = stored_identity(session)
        Session.objects.bulk_update(sessions, ["identity"], batch_size=100)
    for source, sessions in _batches(waiting):
        with lock(f"sync-{source.pk}"), transaction.atomic():
            count_again(copies.link_copies(source, sessions))
    recount.drain()


def _batches(waiting: Sequence[tuple[int, int]]) -> Iterator[tuple[Source, list[Session]]]:
    for source in Source.objects.filter(pk__in={source_id for _, source_id in waiting}).order_by("pk"):
        for some in in_batches([pk for pk, source_id in waiting if source_id == source.pk]):
            yield source, list(source.sessions.filter(pk__in=some))
