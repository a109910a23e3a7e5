"""Finding the git checkout that holds a folder on this machine.

It reads three small files and never runs git, so nothing in a repository's config or hooks can run.
"""

import os
import re
from pathlib import Path

from apps.lib.paths import last_name, lineage, normal
from apps.lib.remotes import remote_of
from apps.sessions.worktrees import Checkout, is_home, worktree_of

MAX_FILE_BYTES = 1024 * 1024
_SECTION = re.compile(r'\s*\[\s*([\w.-]+)\s*(?:"(.*)")?\s*\]')
_URL = re.compile(r'\s*url\s*=\s*(?:"([^"]*)"|([^#;]*))', re.IGNORECASE)


def checkout_of(folder: str, branch: str) -> Checkout | None:
    """Return the checkout of a normal folder. A worktree that has been removed is told by its layout."""
    found = _holding(folder)
    worktree = worktree_of(folder, branch)
    if not worktree:
        return found
    if found and os.path.isdir(folder) and os.path.isdir(_git_folder(found.root)):
        return found
    main = _checkout_at(worktree.main)
    return worktree._replace(remote=main.remote if main else "")


def _holding(folder: str) -> Checkout | None:
    """Return the nearest checkout. A home that is one, for its dotfiles, does not count for the folders in it."""
    for each in lineage(folder):
        if each != folder and (is_home(each) or each == normal(os.path.expanduser("~"))):
            return None
        if checkout := _checkout_at(each):
            return checkout
    return None


def _checkout_at(root: str) -> Checkout | None:
    git_folder = _git_folder(root)
    if not git_folder:
        return None
    shared = _shared_folder(git_folder)
    main = root
    if shared != git_folder:  # A worktree of `shop/.git`, `shop/.bare` or `shop.git`.
        main = shared.rpartition("/")[0] if last_name(shared).startswith(".") else shared.removesuffix(".git")
    remote = _remote_in(shared)
    if original := _git_folder(remote):  # It is a clone of another checkout.
        return Checkout(root, remote, _remote_in(_shared_folder(original)))
    return Checkout(root, main, remote)


def _git_folder(root: str) -> str:
    """Return where a checkout keeps its own git files, or "". For a worktree or a submodule, `.git` names the place."""
    if not root:
        return ""
    if _text(f"{root}/.git/HEAD"):
        return f"{root}/.git"
    pointer = _text(f"{root}/.git")
    if pointer.startswith("gitdir:"):
        return normal(os.path.join(root, pointer.removeprefix("gitdir:").strip()))
    return ""


def _shared_folder(git_folder: str) -> str:
    return normal(os.path.join(git_folder, _text(f"{git_folder}/commondir").strip()))


def _remote_in(git_folder: str) -> str:
    """Return the remote `origin`, or else the first."""
    urls: dict[str, str] = {}
    name = None
    for line in _text(f"{git_folder}/config").splitlines():
        if section := _SECTION.match(line):
            name = section[2] if section[1].lower() == "remote" else None
        elif name and (url := _URL.match(line)):
            urls.setdefault(name, url[1] or url[2] or "")
    return remote_of(urls.get("origin") or next(iter(urls.values()), ""))


def _text(path: str) -> str:
    """Read a plain file, or return "". A transcript names the path, so it must not lead to another host or a pipe."""
    if path.startswith("//") or not os.path.isabs(path) or not os.path.isfile(path):
        return ""
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_FILE_BYTES).decode(errors="replace")
    except OSError:
        return ""
