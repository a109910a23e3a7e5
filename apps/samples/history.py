"""The web shop's git history, which follows from the sessions' edits."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from apps.core.templatetags.formats import counted
from apps.repositories import git
from apps.repositories.git import GitError
from apps.samples.shop import Shop
from apps.stores.sampling.played import Call, stable_id
from apps.stores.sampling.scripts import Script

REMOTE = "https://github.example.com/teashop/webshop"
AUTHOR = "sample-dev <sample-dev@example.com>"
MAIN = "main"
HASH = "{hash}"  # Stands in a call's output until the repository has been written.
MERGED_AFTER = timedelta(hours=1)
BY_HAND_AFTER = timedelta(minutes=6)


@dataclass(slots=True)
class Commit:
    subject: str
    at: datetime
    files: dict[str, str]  # Those that it changes.
    branch: str = MAIN
    merges: str = ""  # A branch.
    call: Call | None = None  # The one that prints its hash.


@dataclass(slots=True)
class History:
    commits: list[Commit] = field(default_factory=list)

    def write(self, folder: Path) -> None:
        """Make a bare repository, and put the hashes into the calls. Without git there are only made-up hashes."""
        folder.mkdir(parents=True)
        try:
            git.run(folder, "init", "--quiet", "--bare", "--template=")
            git.run(folder, "symbolic-ref", "HEAD", f"refs/heads/{MAIN}")
            git.run(folder, "config", "remote.origin.url", f"{REMOTE}.git")
            hashes = git.run(folder, "fast-import", "--quiet", given=self._stream()).split()
        except GitError:
            hashes = [stable_id(commit.subject).hex for commit in self.commits]
        for commit, sha in zip(self.commits, hashes, strict=True):
            if commit.call:
                commit.call.output = commit.call.output.replace(HASH, sha[:7])

    def _stream(self) -> Iterator[str]:
        """Describe the commits to `git fast-import`, and ask for the hash of each."""
        tips: dict[str, int] = {}
        for mark, commit in enumerate(self.commits, 1):
            yield f"commit refs/heads/{commit.branch}"
            yield f"mark :{mark}"
            yield f"committer {AUTHOR} {int(commit.at.timestamp())} +0000"
            yield _data(commit.subject)
            if parent := tips.get(commit.branch, tips.get(MAIN)):
                yield f"from :{parent}"
            if commit.merges:
                yield f"merge :{tips[commit.merges]}"
            for path, text in sorted(commit.files.items()):
                yield f"M 100644 inline {path}"
                yield _data(text)
            yield ""
            yield f"get-mark :{mark}"
            tips[commit.branch] = mark


class Committer:
    """Puts one session's edits into the history."""

    def __init__(self, history: History, shop: Shop, script: Script) -> None:
        self.uncommitted: set[str] = set()
        self._commits = history.commits
        self._shop = shop
        self._script = script
        self._on_branch: dict[str, str] = {}
        self._pull = 0

    def commit(self, subject: str, at: datetime) -> Call:
        files = self._take_files()
        self._on_branch |= files
        output = f"[{self._script.branch} {HASH}] {subject}\n {counted(len(files), 'file')} changed"
        call = Call("run", {"command": f'git add -A && git commit -m "{subject}"'}, output, 0.4)
        self._commits.append(Commit(subject, at, files, self._script.branch, call=call))
        return call

    def open_pull(self, number: int) -> Call:
        self._pull = number
        command = f'git push -u origin HEAD && gh pr create --title "{self._script.title}" --fill'
        return Call("run", {"command": command}, f"{REMOTE}/pull/{number}", 3)

    def finish(self, ended_at: datetime, now: datetime) -> None:
        """Add what people did after the session, as far as there has been time for it."""
        branch = self._script.branch
        if self._pull and ended_at + MERGED_AFTER < now:
            subject = f"Merge pull request #{self._pull} from teashop/{branch}"
            self._commits.append(Commit(subject, ended_at + MERGED_AFTER, self._on_branch, merges=branch))
        if self.uncommitted and ended_at + BY_HAND_AFTER < now:
            self._commits.append(Commit(self._script.title, ended_at + BY_HAND_AFTER, self._take_files()))

    def _take_files(self) -> dict[str, str]:
        files = {path: self._shop.files[path] for path in self.uncommitted}
        self.uncommitted.clear()
        return files


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}"
