"""One name for a project, and one path for a file in it, across people's checkouts."""

import posixpath
import re

_WORKTREE = re.compile(r"/\.(?:\w+/)?worktrees/[^/]+")  # Also in an agent's own folder.


def project_of(cwd: str) -> str:
    return posixpath.basename(_WORKTREE.sub("", _with_slashes(cwd)).rstrip("/"))


def project_path(path: str, cwd: str) -> str:
    """Relative to the working folder if it lies inside; otherwise as it was given."""
    path, cwd = (_WORKTREE.sub("", _with_slashes(text)) for text in (path, cwd))
    return posixpath.normpath(path).removeprefix(cwd.rstrip("/") + "/" if cwd else "")


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")
