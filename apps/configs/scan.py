"""Reading a local source's config files into entries, revisions and problems."""

import hashlib
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from apps.configfiles.data import Unparsable, canonical
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found
from apps.configfiles.masking import masked, storable
from apps.configfiles.reading import Inventory, read_configs, stamps
from apps.configs.models import Scan
from apps.configs.originals import keep_originals
from apps.configs.recording import Authorship, State, pass_over, record
from apps.core.locks import Busy, lock
from apps.lib import secrets
from apps.lib.hashing import digest
from apps.sources.models import Problem, Source

VERSION = 3  # Raise it when the same files would give other entries.
UNIT = "config:"
CONSEQUENCE = "Its entries cannot be read, and nothing is written to it until it is repaired."


def sync_configs(source: Source) -> bool:
    """Whether anything changed. If no file did, this costs some stats and one query."""
    if source.machine or not source.format.configs.dialects:
        return False
    if Scan.objects.filter(source=source, digest=_stamp(source)).exists() or _is_offline(source):
        return False
    try:
        with lock(f"write-{source.pk}", wait=False):
            return scan(source, Draft(source.format.configs, source.root))[1]
    except Busy:
        return False  # A save is under way, and it reads the files itself.


def scan(source: Source, draft: Draft, by: Authorship | None = None) -> tuple[Inventory, bool]:
    """Read and record, through a draft that has read nothing yet. The caller holds the source's write lock."""
    stamp = _stamp(source)  # Taken first, so that an edit made while we read is seen next time.
    inventory = read_configs(draft)
    states = [
        state_of(source, found, position, found.layout.why_ignored(draft, found))
        for position, found in enumerate(inventory.entries)
    ]
    unreadable = {problem.path: storable(str(problem)) for problem in inventory.problems}
    unreadable |= {path: storable(str(problem)) for path, problem in inventory.unread.items()}
    with transaction.atomic():
        changed = _pass_over_unread(source, draft, inventory)
        changed |= record(source, states, unreadable, by)
        keep_originals(source, draft, inventory.entries)
        changed |= _replace_problems(source, inventory.problems)
        Scan.objects.update_or_create(source=source, defaults={"digest": stamp})
    return inventory, changed


def state_of(source: Source, found: Found, position: int = 0, ignored: str = "") -> State:
    return State(
        kind=found.kind,
        dialect_id=found.place.dialect.id,
        address=storable(found.address),
        native_id=found.native_id,
        name=storable(found.name),
        handle=storable(found.handle),
        path=found.path,
        place=found.place.id,
        scope=found.place.scope,
        holder=found.place.holder,
        position=position,
        digest=hashlib.sha256(canonical(found.fields).encode()).hexdigest(),
        fields=masked(found.fields),
        modified_at=max(filter(None, (_modified_at(source.root / p) for p in found.paths)), default=timezone.now()),
        ignored=ignored,
    )


def _pass_over_unread(source: Source, draft: Draft, inventory: Inventory) -> bool:
    """An earlier release listed some files that their agent does not read."""
    if draft.folders.unreadable:
        return False
    unlisted = source.config_entries.present().exclude(path__in=inventory.paths)
    entries = [entry for entry in unlisted if draft.folders.exists(entry.path)]
    for entry in entries:
        pass_over(entry)
    return bool(entries)


def _stamp(source: Source) -> int:
    return digest(canonical([VERSION, secrets.VERSION, stamps(source.format.configs, source.root)]).encode())


def _is_offline(source: Source) -> bool:
    """A root that is missing, or empty like the mount point of a disk that is away, says nothing of its configs."""
    try:
        return not os.listdir(source.root) and not stamps(source.format.configs, source.root)
    except OSError:
        return True


def _modified_at(path: Path) -> datetime | None:
    try:
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    except (OSError, ValueError, OverflowError):
        return None


def _replace_problems(source: Source, problems: Sequence[Unparsable]) -> bool:
    stored = {(each.path, each.line, each.cause): each.pk for each in source.problems.filter(unit__startswith=UNIT)}
    found = dict.fromkeys((each.path, each.line, storable(secrets.mask(each.cause))) for each in problems)
    stale = [pk for key, pk in stored.items() if key not in found]
    fresh = [
        Problem(source=source, unit=UNIT + path, path=path, line=line, cause=cause, consequence=CONSEQUENCE)
        for path, line, cause in found
        if (path, line, cause) not in stored
    ]
    Problem.objects.filter(pk__in=stale).delete()
    Problem.objects.bulk_create(fresh)
    return bool(stale or fresh)
