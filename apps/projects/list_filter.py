"""The session list's filter by project."""

from django.db.models import Q

from apps.accounts.models import User
from apps.projects.names import present_name
from apps.sessions.filters import Choices, Filter
from apps.sessions.models import Session


def _condition(name: str, user: User) -> Q:
    return Q(project=present_name(name, Session.objects.visible_to(user)))


def _choices(user: User) -> Choices:
    names = Session.objects.visible_to(user).exclude(project="").values_list("project", flat=True).distinct()
    return [(name, name) for name in sorted(names, key=str.casefold)]


PROJECT_FILTER = Filter("project", "Project", "A project's name, or one that it had before.", _condition, _choices)
