"""The projects that a person can read."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, Max, Q, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from apps.accounts.models import User
from apps.sessions.models import Session


@dataclass(slots=True)
class Project:
    name: str
    sessions: int  # Without subagents.
    active_at: datetime
    remotes: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # Its checkouts, with each worktree as its main checkout.


def visible_projects(user: User) -> list[Project]:
    """List them by name."""
    sessions = Session.objects.visible_to(user).exclude(project="")
    listed = Count("pk", filter=Q(parent=None, is_stub=False))
    sums = sessions.values_list("project").annotate(count=listed, last=Max("active_at"))
    projects = {row[0]: Project(*row) for row in sums}
    main_folder = Coalesce(NullIf("main_checkout", Value("")), "root", output_field=TextField())
    places = sessions.values_list("project", "remote", main_folder)
    for name, remote, folder in places.distinct():
        if project := projects.get(name):  # Else it has come in between the two queries.
            project.remotes.append(remote)
            project.folders.append(folder)
    for project in projects.values():
        project.remotes = sorted(set(filter(None, project.remotes)))
        project.folders = sorted(set(filter(None, project.folders)))
    return sorted(projects.values(), key=lambda project: project.name.casefold())
