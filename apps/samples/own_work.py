"""What people have put into the sample stores, which removing the sample data keeps."""

import os
from dataclasses import dataclass

from django.db.models import QuerySet

from apps.accounts.models import User
from apps.configs.models import Action, Entry
from apps.core.locks import lock
from apps.purge.erasing import erase_now, erase_purged_text
from apps.purge.loss import with_subagents
from apps.purge.removal import purge_family
from apps.samples.people import sample_people
from apps.sessions.models import Session
from apps.sources.managing import change_source
from apps.sources.models import Source
from apps.sync.models import TrackedFile
from apps.usage.totals import lineage_of


@dataclass(frozen=True, slots=True)
class OwnWork:
    source: Source
    sessions: list[Session]  # Top-level ones that were added, or written to.
    configs: list[Entry]  # Those that were created.

    def __bool__(self) -> bool:
        return bool(self.sessions or self.configs)


def own_work_in(source: Source) -> OwnWork:
    """The made-up files are all older than their source, so a newer one is someone's work, however it got there."""
    files = _files_of(source).values_list("unit", "path")
    written = {unit for unit, path in files if _is_newer(source, path)}
    tops = {lineage_of(session.pk)[-1] for session in source.sessions.filter(unit__in=written)}
    created = source.config_entries.filter(gone=False, revisions__action=Action.CREATE, revisions__author__isnull=False)
    return OwnWork(source, list(source.sessions.filter(pk__in=tops).order_by("pk")), list(created.order_by("pk")))


def keep_only(work: OwnWork, *, by: User) -> None:
    """Make its store an ordinary source, without the made-up sessions."""
    source = work.source
    with lock(f"sync-{source.pk}"):
        made_up = [session for session in source.sessions.top_level() if session not in work.sessions]
        units = {session.unit for session in with_subagents(made_up)}
        units -= {session.unit for session in with_subagents(work.sessions)}
        for file in _files_of(source).filter(unit__in=units):
            (source.root / file.path).unlink(missing_ok=True)
        for session in made_up:
            purge_family(source, session.pk)
    erase_now(erase_purged_text)
    owner = by if source.owner in sample_people() else source.owner
    change_source(source, by=None, sample=False, owner=owner, name=f"Kept from {source.name}"[:200])


def _files_of(source: Source) -> QuerySet[TrackedFile]:
    return TrackedFile.objects.filter(source=source).exclude(stamp="")


def _is_newer(source: Source, path: str) -> bool:
    try:
        return os.stat(source.root / path).st_mtime > source.created_at.timestamp()
    except OSError:
        return False
