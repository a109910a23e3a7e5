"""Noting where one session ran, and keeping the paths of its edits relative to that."""

from apps.core.bulk import in_batches
from apps.lib.paths import last_name, normal
from apps.lib.remotes import remote_of
from apps.lib.text import safe_text
from apps.projects.checkouts import checkout_of
from apps.projects.grouping import Folders, Place, Repositories
from apps.projects.models import Change
from apps.projects.names import changes_for, naming_of
from apps.sessions.models import Body, FileEdit, Session
from apps.sessions.worktrees import NO_BRANCH, Checkout, worktree_of
from apps.sources.models import Visibility
from apps.stores.calls import edits_of


def place_of(session: Session) -> Place:
    on_a_branch = session.branch not in NO_BRANCH
    checkout = (session.remote, session.checkout, session.main_checkout)
    return Place(session.source_id, session.cwd, on_a_branch, *checkout, session.visibility != Visibility.TEAM)


def locate(session: Session, recorded: Checkout, before: Place) -> bool:
    """Set a session's checkout, and its project as far as that alone tells. Return whether regrouping is due.

    `recorded` is what its store or the pushing machine says, and `before` is its place before its record was applied.
    What was once found on the disk stays, since a worktree may be gone by the next reading.
    """
    is_new = session.root is None or session.cwd != before.cwd
    checkout = Checkout(session.checkout, session.main_checkout, session.remote)
    if recorded.root:
        checkout = recorded
    elif is_new or not checkout.root:
        checkout = _look_for_checkout(session, recorded.remote) or Checkout("", "", "" if is_new else session.remote)
    session.checkout = safe_text(normal(checkout.root))
    session.main_checkout = safe_text(normal(checkout.main))
    session.remote = safe_text(remote_of(recorded.remote or checkout.remote))
    place = place_of(session)
    if place == before and not is_new:
        return False
    session.root, session.repository, session.found_project = Repositories([place]).find(place, Folders([place]))
    if is_new:
        changes = changes_for(session.source, place.kept_back, Change.objects.all())
        naming = naming_of(session.found_project, session.repository, changes)
        session.project = naming.names[-1]
    if session.pk:
        rewrite_paths(session)
    return bool(session.cwd or session.remote)


def rewrite_paths(session: Session) -> None:
    """Work out the paths of a session's stored edits again, from their steps. The caller saves the session."""
    step_ids = list(session.file_edits.values_list("step", flat=True).distinct())
    for some in in_batches(step_ids):
        paths = {}
        for body in Body.objects.filter(pk__in=some).defer("packed_output"):
            edits = body.content.edits or edits_of(body.content.arguments)
            paths[body.pk] = (session.file_path(edit.path) for edit in edits)
        moved = []
        for row in FileEdit.objects.filter(step__in=some).order_by("pk"):
            path = next(paths[row.step_id], row.path)
            stray_path = session.stray_path(path)
            if (path, stray_path) != (row.path, row.stray_path):
                moved.append(FileEdit(pk=row.pk, path=path, stray_path=stray_path))
        FileEdit.objects.bulk_update(moved, ["path", "stray_path", "other_project", "other_path"])
    session.files_changed = session.file_edits.made().values("path").distinct().count()


def _look_for_checkout(session: Session, remote: str) -> Checkout | None:
    """Look on the disk for a session of this machine, and else at the layout of its path."""
    folder = normal(session.cwd)
    if not session.source.machine and not session.source.sample:
        found = checkout_of(folder, session.branch)
        names = {last_name(each).lower() for each in (remote, found.remote if found else "") if each}
        if len(names) < 2:  # Else the folder has held another repository since.
            return found
    return worktree_of(folder, session.branch)
