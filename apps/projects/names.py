"""A project's name once the admins' changes are applied, and the way from a former name to it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from apps.projects.models import Change
from apps.sessions.models import Session
from apps.sources.models import Source, Visibility


class Naming(NamedTuple):
    """How a found name became the present one."""

    repository: str
    names: list[str]  # The found name first, and the present one last.
    changes: list[Change]  # Without the merges of other projects into this one.


def changes_for(source: Source, kept_back: bool, changes: Iterable[Change]) -> list[Change]:
    """Keep the changes that apply to a session: the team's, and its owner's own if the team cannot read it."""
    is_shared = source.visibility == Visibility.TEAM and not kept_back
    return [each for each in changes if not each.owner_id or (each.owner_id == source.owner_id and not is_shared)]


def naming_of(found_project: str, repository: str, changes: Sequence[Change]) -> Naming:
    naming = Naming(repository, [found_project], [])
    for change in changes:
        name = naming.names[-1]
        if name == change.former or repository in change.repositories:
            naming.names.append(change.name)
            if name != change.name:
                naming.changes.append(change)
        elif repository in change.kept_repositories:
            naming.names.append(change.name)
    return naming


def namings_in(sessions: QuerySet[Session]) -> Iterator[Naming]:
    changes = list(Change.objects.select_related("made_by"))
    found = sessions.values_list("found_project", "repository", "source", "visibility").distinct()
    sources = Source.objects.in_bulk()
    for found_project, repository, source_id, visibility in found.order_by("found_project", "repository"):
        if source := sources.get(source_id):  # Else it has been added between the two queries.
            yield naming_of(found_project, repository, changes_for(source, visibility != Visibility.TEAM, changes))


def present_name(name: str, sessions: QuerySet[Session]) -> str:
    """Return what a project is called now, for a link or a saved filter. Only these sessions are drawn on."""
    if not name or sessions.filter(project=name).exists():
        return name
    for naming in namings_in(sessions):
        if name in naming.names or name in [change.former for change in naming.changes]:
            return naming.names[-1]
    return name
