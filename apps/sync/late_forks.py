"""Reading a fork or a copy again beside its original, in a store where only the original shows what was copied."""

from collections.abc import Mapping, Sequence

from django.db.models import QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from apps.checkpoints.models import Checkpoint
from apps.sessions.models import Session
from apps.sources.models import RawFile, Source
from apps.stores.reading.files import Kept
from apps.stores.records import FORKED_FROM
from apps.sync.archiving import archive_of
from apps.sync.models import TrackedUnit

OUTDATED = ""  # No reader has this version.


def original_files(source: Source, unit: str) -> Mapping[str, Kept]:
    """Return the archived files of the session that this unit's was forked or copied from."""
    if not source.format.forks_need_original:
        return {}
    fork = source.sessions.filter(unit=unit, replaced=False).first()
    original = _original_of(fork) if fork else None
    if not original:
        return {}
    return archive_of(source, original.unit)


def outdate_forks(source: Source, new_units: Sequence[str]) -> None:
    """Have the next sync read the forks among these new units again, and the forks of these."""
    if not source.format.forks_need_original or not new_units:
        return
    new = list(source.sessions.filter(unit__in=new_units, replaced=False))
    units = [session.unit for session in new if _original_of(session)]
    forks = source.sessions.alias(original=Cast(KT(f"facts__{FORKED_FROM}"), TextField()))
    units += forks.filter(original__in=[session.native_id for session in new]).values_list("unit", flat=True)
    TrackedUnit.objects.filter(source=source, unit__in=units).update(version=OUTDATED)


def has_outdated_forks(source: Source) -> bool:
    return source.format.forks_need_original and TrackedUnit.objects.filter(source=source, version=OUTDATED).exists()


def _original_of(fork: Session) -> Session | None:
    others = Session.objects.filter(source=fork.source_id, replaced=False).exclude(pk=fork.pk)
    if FORKED_FROM in fork.facts:
        return others.filter(native_id=str(fork.facts[FORKED_FROM])).first()
    if fork.checkpoint_count:
        return _pruned_original(fork, others)
    return None


def _pruned_original(thread: Session, others: QuerySet[Session]) -> Session | None:
    """Find the thread that this one was copied from, if that lost checkpoints and so has old versions of its file."""
    rewritten = RawFile.objects.filter(source=thread.source_id, superseded=True).values("unit")
    first_key = thread.checkpoints.order_by("position").values("key")[:1]
    found = Checkpoint.objects.filter(session__in=others.filter(unit__in=rewritten), key=first_key)
    return others.filter(pk__in=found.values("session")).first()
