"""A project's name once the admins' changes are applied, and the way from a former name to it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from apps.projects.models import Change
from apps.sessions.models import Session


class Naming(NamedTuple):
    """How a found name became the present one."""

    names: list[str]  # The found name first, and the present one last.
    changes: list[Change]


def naming_of(found_project: str, repository: str, owner_id: int | None, changes: Sequence[Change]) -> Naming:
    naming = Naming([found_project], [])
    for change in changes:
        name = naming.names[-1]
        if change.owner_id not in (None, owner_id):
            continue
        if name == change.former or repository in change.repositories:
            naming.names.append(change.name)
            if name != change.name:
                naming.changes.append(change)
    return naming


def namings_in(sessions: QuerySet[Session]) -> Iterator[Naming]:
    changes = list(Change.objects.select_related("made_by"))
    found = sessions.values_list("found_project", "repository", "source__owner").distinct()
    for found_project, repository, owner_id in found.order_by("found_project", "repository"):
        yield naming_of(found_project, repository, owner_id, changes)


def present_name(name: str, sessions: QuerySet[Session]) -> str:
    """Return what a project is called now, for a link or a saved filter. Only these sessions are drawn on."""
    if not name or sessions.filter(project=name).exists():
        return name
    for naming in namings_in(sessions):
        if name in naming.names or name in [change.former for change in naming.changes]:
            return naming.names[-1]
    return name
