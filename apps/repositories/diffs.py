"""A commit's message and diff for its page. They are read from git each time, and masked."""

from dataclasses import dataclass, field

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


@dataclass(frozen=True, slots=True)
class ShownFile:
    path: str
    reasons: list[Reason]
    added: int | None = None
    removed: int | None = None
    diff: str = ""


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
            "", files_of(reasons), why_no_diff="Git cannot read this commit now, so it has no diff here."
        )
    body = safe_text(logged.body)[:MAX_BODY_CHARACTERS].strip()
    if commit.parents > 1:
        return ShownCommit(body, why_no_diff="It is a merge. Its changes are in the commits that it merges.")
    if commit.sha in commit.repository.shallow_ends:
        return ShownCommit(body, why_no_diff="This shallow clone lacks the commit before it, so it has no diff here.")
    changes = history.changes_of(folder, [commit.sha], context=3).get(commit.sha, [])
    files = []
    room = MAX_PAGE_LINES
    for change in changes[: history.MAX_FILES]:
        path = bounded(safe_text(change.path))
        diff = ""
        if len(change.lines) <= min(MAX_FILE_LINES, room):
            diff = _masked_diff(change)
            room -= len(change.lines)
        files.append(ShownFile(path, reasons.get(path, []), change.added, change.removed, diff))
    why_no_diff = "" if files else "It changes no text file that this clone has."
    return ShownCommit(body, files, len(changes) - len(files), why_no_diff)


def files_of(reasons: dict[str, list[Reason]]) -> list[ShownFile]:
    return [ShownFile(path, reasons[path]) for path in sorted(reasons)]


def _masked_diff(change: FileChange) -> str:
    """Mask it as a step's edit is masked, for which the name of a file such as `.env` matters too."""
    content, _ = masked_step("", Content(edits=[Edit(change.path, "\n".join(change.lines))]), None)
    return content.edits[0].diff
