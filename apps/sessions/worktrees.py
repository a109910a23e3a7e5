"""What a path alone says about a checkout: the usual layouts of worktrees, and the folders that hold many projects."""

import re
from typing import NamedTuple

from apps.lib.paths import below, is_absolute, last_name
from apps.stores.registry import FORMATS

NO_BRANCH = ("", "HEAD")  # Some agents record HEAD where there is no repository.

_HOME = r"(?:[a-z]:|/mnt/[a-z]|/var|/usr)?(?:/|/root|/home|/users|/(?:home|users)/[^/]+)?"
_SHELF_NAMES = (
    "code|desktop|dev|developer|development|documents|downloads|git|github|go|opt|private|projects|repos|repositories"
    "|source|sources|src|srv|tmp|work|workspace|workspaces"
)
_IS_HOME = re.compile(_HOME, re.IGNORECASE)
_IS_SHELF = re.compile(rf"{_HOME}(?:/(?:{_SHELF_NAMES}))*", re.IGNORECASE)

# Each has the folder that is named after the repository as `main`, and what follows the worktrees' folder as `rest`.
_OF_AGENTS = [re.compile(rf"(?P<main>.*/{each.worktrees}/[^/]+)(?:/|$)") for each in FORMATS.values() if each.worktrees]
_OF_ALL_REPOSITORIES = re.compile(
    r"(?P<main>(?P<shelf>.*?)/(?:(?:\.[\w-]+/|\.[\w]+-|\.)?worktrees|conductor/workspaces)/[^/]+)/(?P<rest>.+)"
)
_OF_ONE_REPOSITORY = re.compile(
    r"(?P<main>.+?)(?:/\.(?:[\w-]+/)?worktrees|/\.conductor|(?<!/)[.-]worktrees)/(?P<rest>.+)"
)
_SLUG_UNDER_A_WORD = re.compile(r"[a-z]+/\w+-[\w.-]+(?:/|$)", re.IGNORECASE)


class Checkout(NamedTuple):
    root: str  # The top folder of a working tree.
    main: str  # The folder that the repository is named after: for a worktree the main checkout, if that is known.
    remote: str = ""


def is_home(folder: str) -> bool:
    """Whether this is someone's home folder, or lies above those."""
    return bool(_IS_HOME.fullmatch(folder))


def is_shelf(folder: str) -> bool:
    """Whether this is a home, or a place such as `~/src` where people keep their repositories."""
    return bool(_IS_SHELF.fullmatch(folder))


def worktree_of(folder: str, branch: str = "") -> Checkout | None:
    """Return the worktree that a normal folder is or lies in, if its path has one of the usual layouts."""
    for layout in _OF_AGENTS:
        if found := layout.match(folder):
            return Checkout(found["main"], found["main"])
    if "worktrees" not in folder and "conductor" not in folder:
        return _named_after(folder, branch)
    found = _OF_ALL_REPOSITORIES.fullmatch(folder)
    if not found or not is_shelf(found["shelf"]):
        found = _OF_ONE_REPOSITORY.fullmatch(folder)
    if not found or is_home(found["main"]):
        return None
    root = folder[: found.start("rest")] + _worktree_name(found["rest"], branch)
    while inner := _OF_ONE_REPOSITORY.fullmatch(folder, len(root) - 1):  # It was made from within another worktree.
        root = folder[: inner.start("rest")] + _worktree_name(inner["rest"], branch)
    return Checkout(root, found["main"])


def path_in(checkout: Checkout, path: str) -> str:
    """Return a normal path from the top of the repository, if it lies in this checkout or another that is known."""
    if not is_absolute(path):
        return path
    folders = [checkout.root, checkout.main]
    other = worktree_of(path.rpartition("/")[0])
    if other and last_name(other.main).lower() == last_name(checkout.main or checkout.root).lower():
        # The session's own worktree is known better than a path can tell it.
        is_in_own_worktree = below(path, checkout.root) and worktree_of(checkout.root)
        if not is_in_own_worktree:
            folders.insert(0, other.root)
    for folder in folders:
        if relative := below(path, folder):
            return relative
    return path


def _named_after(folder: str, branch: str) -> Checkout | None:
    """Tell a worktree beside its checkout, as `shop-fix-tax` on the branch fix/tax. One word could be chance."""
    for ending in (branch.replace("/", "-"), last_name(branch)):
        if "-" in ending and (found := re.search(rf"(?<=\w)(?:--|[-._]){re.escape(ending)}$", folder)):
            return Checkout(folder, folder[: found.start()])
    return None


def _worktree_name(rest: str, branch: str) -> str:
    """Return the start of `rest` that names a worktree. One that is named after a branch may have slashes."""
    parts = rest.split("/")
    if branch and f"{rest}/".startswith(f"{branch}/"):
        return branch
    if parts[0] != last_name(branch) and _SLUG_UNDER_A_WORD.match(rest):
        return "/".join(parts[:2])
    return parts[0]
