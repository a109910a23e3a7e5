"""Merging and renaming projects, and undoing either. An admin does these only to projects that they can read."""

from django.db import transaction

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.locks import lock
from apps.lib.errors import Conflict, Invalid, NotFound
from apps.projects.models import Change
from apps.projects.names import namings_in
from apps.projects.regrouping import regroup, regroup_sessions
from apps.sessions.models import Session, SessionQuerySet
from apps.sources.models import Source, Visibility

MAX_NAME_LENGTH = 200
NO_SUCH_PROJECT = "There is no such project. It may just have been merged or renamed."


def merge_project(user: User, project: str, into: str) -> Change:
    """Make a project part of another, whose name it takes."""
    require_admin(user)
    with lock("projects"):
        merged = _sessions_of(project, user)
        kept = _sessions_of(into, user)
        if project == into:
            raise Invalid("into", "Choose another project than the one to merge.")
        if _is_shared(merged) and not _is_shared(kept):
            raise Invalid("into", f"The team cannot read {into}, and would learn its name. Merge it into {project}.")
        return _make(user, Change.Action.MERGE, project, into)


def rename_project(user: User, project: str, name: str) -> Change:
    require_admin(user)
    name = name.strip()
    if not name or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise Invalid("name", f"Give a name on one line, of at most {MAX_NAME_LENGTH} characters.")
    with lock("projects"):
        _sessions_of(project, user)
        if name == project:
            raise Invalid("name", "That is its name already.")
        if Session.objects.visible_to(user).filter(project=name).exists():
            raise Invalid("name", f"There is a project called {name}. To make the two one, merge them.")
        return _make(user, Change.Action.RENAME, project, name)


def undo_change(user: User, change_id: int) -> Change:
    require_admin(user)
    with lock("projects"):
        changes = visible_changes(user)
        change = next((each for each in changes if each.pk == change_id), None)
        if not change:
            raise NotFound("There is no such change. It may just have been undone.")
        for later in changes:
            if later.pk > change_id and _builds_on(later, change):
                raise Conflict(f"First undo the later {later.action} of {later.former}, which builds on this one.")
        with transaction.atomic():
            source_id = _source_that_shows(change, user)
            audit(user, f"project.undo_{change.action}", change.former, source_id, project=change.name)
            change.delete()
            regroup_sessions.ask()
        regroup()
    return change


def visible_changes(user: User) -> list[Change]:
    """List the changes that have renamed a session which this person can read, the newest first."""
    changes = set()
    for naming in namings_in(Session.objects.visible_to(user)):
        changes.update(naming.changes)
    return sorted(changes, key=lambda change: change.pk, reverse=True)


def forget_unused_changes() -> None:
    """After a purge, delete the changes that name no remaining session's project, and the remotes that none has."""
    if not Change.objects.exists():
        return
    with lock("projects"):
        namings = list(namings_in(Session.objects.all()))
        used = {change for naming in namings for change in naming.changes}
        remaining = {naming.repository for naming in namings}
        Change.objects.exclude(pk__in=[change.pk for change in used]).delete()
        for change in used:
            change.repositories = [each for each in change.repositories if each in remaining]
            change.kept_repositories = [each for each in change.kept_repositories if each in remaining]
            change.save()
        regroup_sessions.ask()


def _sessions_of(project: str, user: User) -> SessionQuerySet:
    sessions = Session.objects.visible_to(user).filter(project=project)
    if not project or not sessions.exists():
        raise NotFound(NO_SUCH_PROJECT)
    return sessions


def _is_shared(sessions: SessionQuerySet) -> bool:
    return sessions.shared().exists()


def _make(user: User, action: Change.Action, former: str, name: str) -> Change:
    """Store a change and apply it. If applying is cut short, the job that is asked for here finishes it."""
    visible = Session.objects.visible_to(user)
    with transaction.atomic():
        change = Change.objects.create(
            action=action,
            former=former,
            name=name,
            repositories=_own_repositories(visible.filter(project=former)),
            kept_repositories=_own_repositories(visible.filter(project=name)),
            owner=None if _is_shared(visible.filter(project=former)) else user,
            made_by=user,
        )
        audit(user, f"project.{action}", former, _source_that_shows(change, user), project=name)
        regroup_sessions.ask()
    regroup()
    return change


def _own_repositories(sessions: SessionQuerySet) -> list[str]:
    """List a project's repositories, but for those that an earlier change brought in, which an undo takes out again."""
    return sorted({naming.repository for naming in namings_in(sessions) if naming.repository and not naming.changes})


def _source_that_shows(change: Change, user: User) -> int:
    """Choose the source of an audit entry: one whose readers know both names, and if possible the team's."""
    sources = Source.objects.visible_to(user).order_by("pk")
    for source in sorted(sources, key=lambda source: source.visibility != Visibility.TEAM):
        if any(change in naming.changes for naming in namings_in(source.sessions.visible_to(user))):
            return source.pk
    raise NotFound(NO_SUCH_PROJECT)


def _builds_on(later: Change, change: Change) -> bool:
    """Whether a later change has taken the name that an undo would bring back, or uses the one that would go."""
    if later.name == change.former:
        return True
    return change.action == Change.Action.RENAME and change.name in (later.former, later.name)
