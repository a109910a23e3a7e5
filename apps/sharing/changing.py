"""An owner's choices. The audit log names no project and no session, since they may be private."""

from dataclasses import dataclass
from pathlib import Path

from django.db import transaction
from django.db.models import Q, QuerySet

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.accounts.people import first_admin
from apps.lib.errors import Forbidden, Invalid, NotFound
from apps.lib.paths import normal
from apps.projects.choices import Choices
from apps.projects.choosing import store_choice
from apps.projects.models import Choice
from apps.projects.own_projects import OwnProject, own_projects
from apps.projects.visibility import refresh_visibility
from apps.sessions.models import NOBODY, Session
from apps.sources.locking import sync_locks
from apps.sources.managing import change_source
from apps.sources.models import Source, Visibility
from apps.sources.sharing import narrowest, widest
from apps.stores.registry import PROJECT
from apps.sync.adding import add_project_folder
from apps.sync.run import import_source
from apps.usage.totals import lineage_of


@dataclass(frozen=True, slots=True)
class SharedProject:
    project: OwnProject
    visibility: str  # That of its most widely shared session.
    sessions: int
    withheld: int
    limited: int  # Shared less than it is, by a source or for another copy.


def shared_projects(user: User) -> list[SharedProject]:
    """List this person's projects, the latest first."""
    choices = Choices(Choice.objects.filter(owner=user))
    listed = []
    for project in _projects_of(user):
        levels = [
            narrowest(source.visibility, project.visibility(choices, source.rest_visibility))
            for source in project.sources
        ]
        shown = [session for session in project.sessions if session.visibility != NOBODY]
        withheld = sum(each.withheld for each in shown)
        visibility = widest(*levels)
        limited = sum(not each.withheld and narrowest(each.visibility, visibility) != visibility for each in shown)
        listed.append(SharedProject(project, visibility, len(shown), withheld, limited))
    return listed


def sources_limiting_copies(user: User) -> QuerySet[Source]:
    """Select this person's sources that share a session less than another of their sources would."""
    narrow = Session.objects.filter(source__owner=user).exclude(offered=Visibility.TEAM, source__visibility="team")
    wide = Session.objects.filter(source__owner=user, offered=Visibility.TEAM, source__visibility=Visibility.TEAM)
    limiting = narrow.filter(Q(copy_of__in=wide) | Q(copies__in=wide))
    return user.sources.filter(pk__in=limiting.values("source")).order_by("name", "pk")


def choose_for_project(user: User, key: str, visibility: str) -> OwnProject:
    """Choose who reads this person's sessions of a project, and its configs. No other project is shared any wider."""
    _check(visibility)
    with sync_locks(user.sources.values_list("pk", flat=True)), transaction.atomic():
        projects = _projects_of(user)
        project = next((each for each in projects if each.key == key), None)
        if not project:
            raise NotFound("You have no sessions in such a project.")
        for source in project.sources:
            _open_for(source, visibility, [each for each in projects if each is not project], user)
        rest = narrowest(*(source.rest_visibility for source in project.sources))
        store_choice(Choice.objects.filter(owner=user), project, visibility, projects, rest, owner=user)
        refresh_visibility(Session.objects.filter(source__owner=user).values_list("pk", flat=True))
        _share_configs(project, visibility, user)
        audit(user, "sharing.project", "a project", visibility=visibility)
    return project


def choose_for_the_rest(user: User, source: Source, visibility: str) -> None:
    """Choose for a source's own configs and for the projects that it does not have yet."""
    _check(visibility)
    if source.owner_id != user.pk:
        raise Forbidden("Only the source's owner can do this.")
    with sync_locks(user.sources.values_list("pk", flat=True)), transaction.atomic():
        listed = [each for each in shared_projects(user) if source in each.project.sources]
        for each in listed:
            store_choice(Choice.objects.filter(owner=user), each.project, each.visibility, (), visibility, owner=user)
        change_source(source, by=user, visibility=widest(source.visibility, visibility), rest_visibility=visibility)
        refresh_visibility(Session.objects.filter(source__owner=user).values_list("pk", flat=True))


def withhold(session: Session, *, by: User | None, withheld: bool = True) -> Session:
    """Keep a session from everyone but its owner, or stop doing so. Returns it, or the session whose subagent it is.

    `by` is None for the command line.
    """
    if by and session.source.owner_id != by.pk:
        raise Forbidden("Only the owner of a session's source can withhold it.")
    top = Session.objects.get(pk=lineage_of(session.pk)[-1])
    if not top.source.owner and withheld:
        change_source(top.source, by=None, owner=first_admin())  # Or nobody could read it.
    copies = Session.objects.copies_of(top).filter(source__owner=top.source.owner_id)
    with sync_locks(copies.values_list("source", flat=True)), transaction.atomic():
        copies.update(withheld=withheld)
        refresh_visibility([top.pk])
        audit(by, "sharing.withhold" if withheld else "sharing.release", "a session")
    top.refresh_from_db()
    return top


def _check(visibility: str) -> None:
    if visibility not in Visibility.values:
        raise Invalid("visibility", "Choose team, totals or private.")


def _projects_of(user: User) -> list[OwnProject]:
    return own_projects(Session.objects.filter(source__owner=user, offered=Visibility.TEAM))


def _open_for(source: Source, visibility: str, others: list[OwnProject], user: User) -> None:
    """Widen a source far enough for one project, and keep all else in it as narrow as it was."""
    limit = source.visibility
    if widest(limit, visibility) == limit:
        return
    rows = Choice.objects.filter(owner=user)
    choices = Choices(rows.all())
    rest = narrowest(limit, source.rest_visibility)
    for other in others:
        chosen = other.visibility(choices, rest)
        if source in other.sources and narrowest(chosen, limit) != chosen:
            store_choice(rows, other, limit, (), rest, owner=user)
    change_source(source, by=user, visibility=visibility, rest_visibility=rest)


def _share_configs(project: OwnProject, visibility: str, user: User) -> None:
    """Have a project's folders follow its choice. Only an admin may have a folder of this server read."""
    if visibility == Visibility.TEAM and user.is_admin and any(not source.machine for source in project.sources):
        for folder in project.folders:
            if added := add_project_folder(Path(folder), owner=user, by=user):
                change_source(added, by=user, rest_visibility=Visibility.PRIVATE)  # Such as CLAUDE.local.md.
                import_source.ask(added.pk)
    for source in user.sources.filter(kind=PROJECT):
        if normal(source.path) in project.folders:
            change_source(source, by=user, visibility=visibility)
