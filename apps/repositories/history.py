"""What git says of a repository's branches, commits and diffs."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from apps.lib.remotes import remote_of
from apps.repositories import git
from apps.repositories.addresses import HASH
from apps.repositories.git import GitError

MAX_FILES = 500  # Of one commit. What lies beyond one of these limits is counted and not read.
MAX_DIFF_LINES = 5_000  # Of one file.
MAX_LINE_CHARACTERS = 2_000
LATEST_TIME_S = 32_000_000_000  # A commit may claim any date.

_TRUNKS = ("HEAD", "refs/heads/main", "refs/heads/master", "refs/remotes/origin/HEAD")
_DIFF = ("diff-tree", "-r", "--root", "--no-ext-diff", "--no-textconv", "--ignore-submodules")
_PATCH = (*_DIFF, "-p", "-M", "--no-color", "--src-prefix=a/", "--dst-prefix=b/")


@dataclass(frozen=True, slots=True)
class Logged:
    """A commit as git has it. Its text is not masked."""

    sha: str
    parents: int
    author: str
    authored_at: datetime
    committed_at: datetime
    subject: str
    body: str


@dataclass(slots=True)
class FileChange:
    path: str
    added: int = 0
    removed: int = 0
    lines: list[str] = field(default_factory=list)  # Of unified hunks; not masked.


def tips_of(folder: Path) -> dict[str, str]:
    """Return the last commit of each branch, local or remote, and of `HEAD`."""
    listed = git.run(folder, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
    tips = dict(line.rsplit(" ", 1) for line in listed.split("\n") if line)
    if head := git.answer(folder, "rev-parse", "--quiet", "--verify", "HEAD^{commit}"):
        tips["HEAD"] = head
    return tips


def code_tips(folder: Path, tips: dict[str, str], known: Collection[str]) -> list[str]:
    """Leave out the branches that share no history with the main one, such as a site's pages or a tool's data."""
    trunks = [tips[name] for name in _TRUNKS if name in tips]
    shas = sorted(set(tips.values()))
    if not trunks or shallow_ends(folder):
        return shas
    return [sha for sha in shas if sha in known or sha in trunks or git.answer(folder, "merge-base", sha, *trunks)]


def shallow_ends(folder: Path) -> list[str]:
    """List the commits at which a shallow clone's history is cut."""
    file = folder / git.run(folder, "rev-parse", "--git-path", "shallow").strip()
    try:
        return sorted(file.read_text(errors="replace").split())
    except OSError:
        return []


def origin_of(folder: Path) -> str:
    """Return the remote that a clone came from, as `remote_of` spells it."""
    names = git.answer(folder, "remote").split()
    if not names:
        return ""
    name = "origin" if "origin" in names else names[0]
    return remote_of(git.answer(folder, "config", "--get", f"remote.{name}.url"))


def shas_between(folder: Path, old: Iterable[str], new: Iterable[str]) -> list[str]:
    """List the commits that lead to `new` and not to `old`, the latest first."""
    ends = [*new, *(f"^{sha}" for sha in old)]
    return git.run(folder, "rev-list", "--ignore-missing", "--stdin", given=ends).split()


def logged(folder: Path, shas: Sequence[str]) -> Iterator[Logged]:
    layout = "--format=%x00%H%x00%P%x00%an%x00%at%x00%ct%x00%s%x00%b%x00"
    parts = git.run(folder, "rev-list", "--no-walk", "--encoding=UTF-8", layout, "--stdin", given=shas).split("\0")
    for start in range(1, len(parts), 8):
        sha, parents, author, authored, committed, subject, body = parts[start : start + 7]
        yield Logged(sha, len(parents.split()), author, _time(authored), _time(committed), subject, body)


def changes_of(folder: Path, shas: Sequence[str], context: int = 0) -> dict[str, list[FileChange]]:
    """Return the text files that each commit changed, as far as the clone has them. A merge has none."""
    if not shas:
        return {}
    with suppress(GitError):
        return _parsed(git.lines(folder, *_PATCH, f"-U{context}", "--stdin", given=shas))
    changes: dict[str, list[FileChange]] = {}
    for sha in shas:
        with suppress(GitError):
            if paths := _present_paths(folder, sha):
                changes |= _parsed(git.lines(folder, "--literal-pathspecs", *_PATCH, f"-U{context}", sha, "--", *paths))
    return changes


def merged_changes(folder: Path, sha: str, context: int) -> list[FileChange]:
    """Return what a merge brought into its first parent, or nothing if the clone lacks some of it."""
    with suppress(GitError):
        parent = git.run(folder, "rev-parse", "--verify", f"{sha}^1").strip()
        return _parsed(git.lines(folder, *_PATCH, f"-U{context}", "--stdin", given=[f"{sha} {parent}"])).get(sha, [])
    return []


def _time(seconds: str) -> datetime:
    return datetime.fromtimestamp(min(int(seconds), LATEST_TIME_S) if seconds.isdecimal() else 0, UTC)


def _present_paths(folder: Path, sha: str) -> list[str]:
    """List the changed files of which a partial clone has both versions."""
    objects = git.lines(folder, "rev-list", "--objects", "--no-walk", "--missing=print", sha, f"{sha}^@")
    missing = {line[1:] for line in objects if line.startswith("?")}
    parts = git.run(folder, *_DIFF, "--no-commit-id", "-z", sha).split("\0")
    paths = []
    for modes_and_blobs, path in zip(parts[::2], parts[1::2], strict=False):
        if missing.isdisjoint(modes_and_blobs.split()):
            paths.append(path)
    return paths[:MAX_FILES]


def _parsed(patch: Iterable[str]) -> dict[str, list[FileChange]]:
    changes: dict[str, list[FileChange]] = {}
    files: list[FileChange] = []
    file = FileChange("")
    is_header = False
    for line in patch:
        if line.startswith("diff --git "):
            file = FileChange("")
            is_header = True
        elif is_header and line.startswith(("--- ", "+++ ")):
            file.path = _path_in(line) or file.path
        elif is_header and line.startswith("@@"):
            is_header = False
            files.append(file)
            file.lines.append(line[:MAX_LINE_CHARACTERS])
        elif not is_header and line.startswith(("+", "-", " ", "@@")):
            file.added += line[0] == "+"
            file.removed += line[0] == "-"
            if len(file.lines) < MAX_DIFF_LINES and len(files) <= MAX_FILES:
                file.lines.append(line[:MAX_LINE_CHARACTERS])
        elif HASH.fullmatch(line):
            files = changes.setdefault(line, [])
    return changes


def _path_in(header: str) -> str:
    """Read the path of a `---` or `+++` line. It is empty for the side on which the file does not exist."""
    name = git.unquoted(header[4:].removesuffix("\t"))
    return name[2:] if re.match("[ab]/", name) else ""
