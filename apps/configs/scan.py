"""Reading a local source's config files into entries, revisions and problems."""

import hashlib
import json
from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.configfiles.credentials import storable
from apps.configfiles.data import Unparsable, canonical
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found
from apps.configfiles.masking import masked
from apps.configfiles.reading import Inventory, read_configs, stamps
from apps.configs.models import Action, Entry, Scan
from apps.configs.originals import keep_originals
from apps.configs.recording import Authorship, add_revision, record
from apps.core.locks import Busy, lock
from apps.lib import secrets
from apps.lib.hashing import digest
from apps.sources.models import Problem, Source
from apps.stores.registry import FORMATS, PROJECT

VERSION = 5  # Raise it when the same files would give other entries.
UNIT = "config:"
CONSEQUENCE = "Its entries cannot be read, and nothing is written to it until it is repaired."


def draft_of(source: Source) -> Draft:
    own_stores = []
    if source.kind == PROJECT:
        kinds = [kind for kind, store_format in FORMATS.items() if store_format.configs.switch_files]
        own_stores = [draft_of(store) for store in _beside(source, kinds)]
    return Draft(source.format.configs, source.root, own_stores)


def _beside(source: Source, kinds: list[str]) -> QuerySet[Source]:
    return Source.objects.filter(kind__in=kinds, machine="", sample=source.sample).order_by("pk")


def sync_configs(source: Source) -> bool:
    """Read a source's configs again, and say whether anything changed. If no file did, this costs a query or two."""
    if source.machine or not source.format.configs.dialects:
        return False
    draft = draft_of(source)
    if Scan.objects.filter(source=source, digest=_stamp(draft)).exists() or _is_offline(draft):
        return False
    try:
        with lock(f"write-{source.pk}", wait=False):
            changed = scan(source, draft_of(source))
    except Busy:
        return False  # A save is under way, and it reads the files itself.
    if draft.configs.switch_files:
        for project in _beside(source, [PROJECT]):
            changed |= sync_configs(project)
    return changed


def scan(source: Source, draft: Draft, by: Authorship | None = None) -> bool:
    """Read and record, through a draft that has read nothing yet. The caller holds the source's write lock."""
    stamp = _stamp(draft)  # Taken first, so that an edit made while we read is seen next time.
    inventory = read_configs(draft)
    entries = [as_entry(draft, found, position) for position, found in enumerate(inventory.entries)]
    unreadable = {path: storable(str(problem)) for path, problem in inventory.unread.items()}
    with transaction.atomic():
        changed = _end_unread(source, draft, inventory)
        changed |= record(source, entries, unreadable, by)
        keep_originals(source, draft, inventory.entries)
        changed |= _replace_problems(source, inventory.problems)
        Scan.objects.update_or_create(source=source, defaults={"digest": stamp})
    return changed


def as_entry(draft: Draft, found: Found, position: int = 0) -> Entry:
    """Make an unsaved entry, with its secrets masked."""
    modified = filter(None, map(draft.folders.modified_at, found.paths))
    return Entry(
        kind=found.kind,
        dialect_id=found.dialect.id,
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
        fields_json=json.dumps(masked(found.fields), ensure_ascii=False),
        changed_at=max(modified, default=timezone.now()),
        ignored=found.layout.why_ignored(draft, found),
    )


def _end_unread(source: Source, draft: Draft, inventory: Inventory) -> bool:
    """End the entries whose files are still there, but where their agent does not look."""
    if draft.folders.unreadable:
        return False
    unlisted = source.config_entries.present().exclude(path__in=inventory.paths)
    entries = [entry for entry in unlisted if draft.folders.exists(entry.path)]
    for entry in entries:
        entry.gone = True
        entry.ignored = f"{entry.dialect.label} does not read a file of this name or in this folder."
        add_revision(entry, Action.NOT_READ, timezone.now())
    return bool(entries)


def _stamp(draft: Draft) -> int:
    switches = [store.folders.stamp(path) for store in draft.own_stores for path in store.configs.switch_files]
    return digest(canonical([VERSION, secrets.VERSION, stamps(draft.configs, draft.folders), switches]).encode())


def _is_offline(draft: Draft) -> bool:
    """Whether the root is missing, or empty like the mount point of a disk that is away."""
    try:
        return draft.folders.is_empty() and not stamps(draft.configs, draft.folders)
    except OSError:
        return True


def _replace_problems(source: Source, problems: Sequence[Unparsable]) -> bool:
    stale = {(each.path, each.line, each.cause): each.pk for each in source.problems.filter(unit__startswith=UNIT)}
    found = dict.fromkeys((each.path, each.line, storable(secrets.mask(each.cause))) for each in problems)
    fresh = []
    for path, line, cause in found:
        if not stale.pop((path, line, cause), None):
            unit = UNIT + path
            fresh.append(Problem(source=source, unit=unit, path=path, line=line, cause=cause, consequence=CONSEQUENCE))
    Problem.objects.filter(pk__in=stale.values()).delete()
    Problem.objects.bulk_create(fresh)
    return bool(stale or fresh)
