"""The data folder's copies of the repositories that were added by URL. One that is missing is simply made again."""

import re
import shutil
import tempfile
from pathlib import Path

from apps.repositories import git
from apps.repositories.git import GitError

_FETCH = ("fetch", "--quiet", "--prune", "--no-tags", "--update-shallow", "--no-recurse-submodules")
_LACKS_OBJECTS = re.compile("unable to read|pack-objects died|bad object|promisor")
_SHA256_LENGTH = 64
ANSWER_WITHIN_S = 20


def exists(folder: Path) -> bool:
    return (folder / "HEAD").exists()


def reach(url: str) -> None:
    """Raise a `GitError` unless a repository answers at this URL. Nothing is fetched."""
    with tempfile.TemporaryDirectory() as folder:
        git.run(Path(folder), "ls-remote", "--", url, "HEAD", online=True, limit_s=ANSWER_WITHIN_S)


def fetch(url: str, folder: Path) -> None:
    """Bring a mirror's branches in step with the remote. Of a remote that lacks objects, only the default one."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    head = git.run(folder, "ls-remote", "--symref", "--", url, "HEAD", online=True).split()
    if not exists(folder):
        options = ["--object-format=sha256"] if any(_is_sha256(word) for word in head) else []
        git.run(folder, "init", "--quiet", "--bare", "--template=", *options)
    default = head[1] if head[:1] == ["ref:"] and head[1].startswith("refs/heads/") else ""
    if default:
        git.run(folder, "symbolic-ref", "HEAD", default)
    try:
        git.run(folder, *_FETCH, "--", url, "+refs/heads/*:refs/heads/*", online=True)
    except GitError as error:
        if not default or not _LACKS_OBJECTS.search(str(error)):
            raise
        git.run(folder, *_FETCH, "--", url, f"+{default}:{default}", online=True)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _is_sha256(word: str) -> bool:
    return len(word) == _SHA256_LENGTH and word.isalnum()
