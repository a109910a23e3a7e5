"""The projects that a person can read."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, Max, Q

from apps.accounts.models import User
from apps.sessions.models import Session


@dataclass(slots=True)
class Project:
    name: str
    sessions: int  # Without subagents.
    active_at: datetime
    remotes: list[str] = field(default_factory=list)


def visible_projects(user: User) -> list[Project]:
    """List them by name."""
    sessions = Session.objects.visible_to(user).exclude(project="")
    sums = sessions.values_list("project").annotate(count=Count("pk", filter=Q(parent=None)), last=Max("active_at"))
    projects = {row[0]: Project(*row) for row in sums}
    remotes = sessions.exclude(remote="").values_list("project", "remote").distinct()
    for name, remote in sorted(remotes):
        if name in projects:  # Else it has come in between the two queries.
            projects[name].remotes.append(remote)
    return sorted(projects.values(), key=lambda project: project.name.casefold())
