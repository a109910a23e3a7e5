"""Reading a fork again beside its original, in a store where only the original shows what was copied."""

from collections.abc import Mapping, Sequence

from apps.sources.models import Source
from apps.stores.files import Kept
from apps.sync.models import TrackedUnit
from apps.sync.raw import Archive

FORKED_FROM = "Forked from"  # A fact of the session.
OUTDATED = ""  # No reader has this version.


def original_files(source: Source, unit: str) -> Mapping[str, Kept]:
    """The archived files of the session that this unit's was forked from."""
    if not source.format.forks_need_original:
        return {}
    fork = source.sessions.filter(unit=unit, replaced=False, facts__has_key=FORKED_FROM).first()
    original = fork and source.sessions.filter(native_id=str(fork.facts[FORKED_FROM]), replaced=False).first()
    if not original:
        return {}
    return Archive(source, original.unit, trusting=False)


def outdate_forks(source: Source, new_units: Sequence[str]) -> None:
    """Have the next sync read the forks among these new units again, and the forks of these."""
    if not source.format.forks_need_original or not new_units:
        return
    new_ids = set(source.sessions.filter(unit__in=new_units).values_list("native_id", flat=True))
    for fork in source.sessions.filter(facts__has_key=FORKED_FROM):
        if fork.native_id in new_ids or str(fork.facts[FORKED_FROM]) in new_ids:
            TrackedUnit.objects.filter(source=source, unit=fork.unit).update(version=OUTDATED)


def has_outdated_forks(source: Source) -> bool:
    return source.format.forks_need_original and TrackedUnit.objects.filter(source=source, version=OUTDATED).exists()
