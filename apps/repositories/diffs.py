"""The message and diff for the page of a commit or a pull request. They are read from git each time, and masked."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.utils.safestring import SafeString

from apps.core.colouring_diffs import coloured_table
from apps.lib.text import bounded, safe_text
from apps.repositories import history
from apps.repositories.behind import Reason
from apps.repositories.git import GitError
from apps.repositories.history import FileChange
from apps.repositories.models import Commit
from apps.sessions.content import Content, masked_step
from apps.stores.records import Edit

MAX_FILE_LINES = 400  # A longer diff is left to git, as is what follows a page's worth.
MAX_PAGE_LINES = 3_000
MAX_BODY_CHARACTERS = 10_000
CONTEXT_LINES = 3


@dataclass(frozen=True, slots=True)
class ShownFile:
    path: str
    reasons: list[Reason]
    added: int | None = None
    removed: int | None = None
    table: SafeString | None = None


@dataclass(frozen=True, slots=True)
class ShownCommit:
    body: str = ""
    files: list[ShownFile] = field(default_factory=list)
    more_files: int = 0
    why_no_diff: str = ""


def shown_commit(commit: Commit, reasons: dict[str, list[Reason]]) -> ShownCommit:
    """Join a commit's files to the prompts behind them. Without git, the files that sessions wrote are still listed."""
    folder = commit.repository.folder
    try:
        [logged] = history.logged(folder, [commit.sha])
    except GitError:
        return ShownCommit(
            "", _files_of(reasons), why_no_diff="Git cannot read this commit now, so it has no diff here."
        )
    body = safe_text(logged.body)[:MAX_BODY_CHARACTERS].strip()
    if commit.parents > 1:
        return ShownCommit(body, why_no_diff="It is a merge. Its changes are in the commits that it merges.")
    if commit.sha in commit.repository.shallow_ends:
        return ShownCommit(body, why_no_diff="This shallow clone lacks the commit before it, so it has no diff here.")
    changes = history.changes_of(folder, [commit.sha], CONTEXT_LINES).get(commit.sha, [])
    files = _shown_files(changes, reasons)
    why_no_diff = "" if files else "It changes no text file that this clone has."
    return ShownCommit(body, files, len(changes) - len(files), why_no_diff)


def shown_pull(merge: Commit | None, commits: Sequence[Commit], reasons: dict[str, list[Reason]]) -> ShownCommit:
    """Show what a pull request's merge brought in. Until there is one, each file has its commits' hunks in turn."""
    if merge and merge.parents > 1:
        changes = history.merged_changes(merge.repository.folder, merge.sha, CONTEXT_LINES)
    else:
        changes = _changes_in_turn([merge] if merge else commits)
    if not changes:
        return ShownCommit("", _files_of(reasons), why_no_diff="No repository that you can read has its diff.")
    files = _shown_files(changes, reasons)
    return ShownCommit("", files, len(changes) - len(files))


def _changes_in_turn(commits: Sequence[Commit]) -> list[FileChange]:
    by_path: dict[str, FileChange] = {}
    for repository in dict.fromkeys(commit.repository for commit in commits):
        shas = [commit.sha for commit in commits if commit.repository == repository]
        whole = [sha for sha in shas if sha not in repository.shallow_ends]
        for changes in history.changes_of(repository.folder, whole, CONTEXT_LINES).values():
            for change in changes:
                total = by_path.setdefault(change.path, FileChange(change.path))
                total.added += change.added
                total.removed += change.removed
                total.lines += change.lines
    return [by_path[path] for path in sorted(by_path)]


def _shown_files(changes: Sequence[FileChange], reasons: dict[str, list[Reason]]) -> list[ShownFile]:
    files = []
    room = MAX_PAGE_LINES
    for change in changes[: history.MAX_FILES]:
        path = bounded(safe_text(change.path))
        table = None
        if len(change.lines) <= min(MAX_FILE_LINES, room):
            table = coloured_table(_masked_diff(change), path)
            room -= len(change.lines)
        files.append(ShownFile(path, reasons.get(path, []), change.added, change.removed, table))
    return files


def _files_of(reasons: dict[str, list[Reason]]) -> list[ShownFile]:
    return [ShownFile(path, reasons[path]) for path in sorted(reasons)]


def _masked_diff(change: FileChange) -> str:
    """Mask it as a step's edit is masked, for which the name of a file such as `.env` matters too."""
    content, _ = masked_step("", Content(edits=[Edit(change.path, "\n".join(change.lines))]), None)
    return content.edits[0].diff
