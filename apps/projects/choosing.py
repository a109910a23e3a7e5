"""Storing a choice for a project, alike for an owner here and for a machine that pushes."""

from collections.abc import Iterable
from itertools import product
from typing import Any

from django.db.models import QuerySet

from apps.projects.choices import Choices
from apps.projects.own_projects import OwnProject


def store_choice(
    rows: QuerySet[Any],
    project: OwnProject,
    visibility: str,
    others: Iterable[OwnProject],
    otherwise: str,
    **owner: Any,
) -> None:
    """Replace a project's choices among `rows`. Projects inside its folders stay as they are, or as `otherwise`."""
    before = Choices(rows.all())
    for other in others:
        is_inside = other is not project and any(map(other.lies_in, project.folders - other.folders))
        if is_inside and not rows.filter(folder__in=other.folders).exists():
            _replace(rows, other, other.visibility(before, otherwise), owner)
    _replace(rows, project, visibility, owner)


def _replace(rows: QuerySet[Any], project: OwnProject, visibility: str, owner: dict[str, Any]) -> None:
    rows.filter(remote__in=project.remotes).update(visibility=visibility)
    folders = project.folders | {where.folder for where in project.places if not where.main}
    rows.filter(remote__in=["", *project.remotes], folder__in=folders).delete()
    for folder, remote in product(sorted(folders), sorted(project.remotes) or [""]):
        rows.create(folder=folder, remote=remote, visibility=visibility, **owner)
