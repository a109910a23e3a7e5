"""Where a path in a command lies: in the project, in a folder that nobody would miss, or elsewhere."""

import re
from dataclasses import dataclass, replace

from apps.lib.paths import below, folded, full_path, is_absolute, last_name, normal

TEMPORARY = "/tmp/unnamed"  # Stands for a folder that `mktemp` made.

_HOME = re.compile(r"(?:[A-Z]:|/mnt/[a-z]|/var)?/(?:home|Users)/[^/]+|/root(?=/|$)")
_HOME_WORD = re.compile(r"(?:~|\$HOME|\$\{HOME\}|\$env:USERPROFILE|%USERPROFILE%)(?=[/\\]|$)", re.IGNORECASE)
_WORKING_FOLDER = re.compile(r"\$PWD\b|\$\{PWD\}|\$\(pwd\)")
_TEMPORARY_WORD = re.compile(r"\$\{?[\w:]*(?:te?mp|scratch)|\$\(mktemp|%te?mp%", re.IGNORECASE)
_TEMPORARY_FOLDER = re.compile(r"(?:(?:/private)?/var/folders|/dev|/run/user)(?:/|$)|.*/\.?(?i:te?mp|scratch)(?:/|$)")
_REBUILT = re.compile(
    r"""/(?:node_modules|build|dist|out|target|obj|coverage|htmlcov|__pycache__|\.?venv|DerivedData|Caches?|Pods|_npx
    |\.?cache|\.\w+[_-]cache|\.(?:next|nuxt|turbo|tox|nox|gradle|terraform)|[\w.-]+\.egg-info|pkg/mod|\.m2/repository)
    (?:/|$)""",
    re.VERBOSE,
)
# Agents keep their own plans and notes in a hidden folder of the home.
_AGENTS_NOTES = re.compile(r"/\.[\w-]+/(?:[\w-]+/)?(?:plans?|projects|[\w-]*memory|memories|todos|tasks|teams)/")
_WORKTREES = re.compile(r"[/.-]worktrees/")


@dataclass(frozen=True, slots=True)
class Place:
    """Where a command runs. Paths are full and normal, and an empty one is unknown."""

    folder: str = ""
    roots: tuple[str, ...] = ()  # The project's checkouts.
    home: str = "/~"
    branches: frozenset[str] = frozenset()  # Names that are known to be no paths.

    @classmethod
    def of(cls, folder: str, *roots: str) -> "Place":
        folder = normal(folder)
        home = _HOME.match(folder)
        known = [normal(root) for root in (*roots, folder) if is_absolute(root)]
        projects = tuple(root for root in known if root != "/" and not _HOME.fullmatch(root))
        return cls(folder if is_absolute(folder) else "", projects, home[0] if home else "/~")

    def moved_to(self, word: str) -> "Place":
        return replace(self, folder=self.path_of(word))

    def path_of(self, word: str) -> str:
        """Return the full path that a word names, or nothing if only the shell could tell."""
        if _TEMPORARY_WORD.match(word):
            return TEMPORARY
        if home := _HOME_WORD.match(word):
            word = self.home + word[home.end() :]
        elif here := _WORKING_FOLDER.match(word):
            word = "." + word[here.end() :]
        if not word or word == "-" or "$" in word or "`" in word or "{}" in word:
            return ""
        path = full_path(word, self.folder)
        return path if is_absolute(path) else ""

    def is_in_project(self, path: str) -> bool:
        return any(folded(path) == folded(root) or below(path, root) for root in self.roots)

    def is_temporary(self, path: str) -> bool:
        return bool(_TEMPORARY_FOLDER.match(path)) and not self.is_in_project(path)

    def is_outside(self, path: str) -> bool:
        """Whether a path is known to lie beyond the project, and in something that is meant to last."""
        if not path or self.is_in_project(path) or self.is_temporary(path):
            return False
        if not self.roots:
            return self._is_no_project(path)
        return not (_REBUILT.search(path) or _AGENTS_NOTES.search(path) or self._is_in_another_checkout(path))

    def _is_no_project(self, path: str) -> bool:
        """Whether a path is outside any project: a home as a whole, its settings, or the system's folders."""
        whole = path.removesuffix("/*") or "/"
        if whole in ("/", self.home) or _HOME.fullmatch(whole) or re.match(r"/(?:etc|bin|boot|var/lib)(?:/|$)", path):
            return True
        return path.startswith(f"{self.home}/.") and not (_REBUILT.search(path) or _AGENTS_NOTES.search(path))

    def _is_in_another_checkout(self, path: str) -> bool:
        """Whether a folder on the way is a worktree, or is named after the project, like `shop-review`."""
        if _WORKTREES.search(path):
            return True
        for root in self.roots:
            pairs = zip(path.split("/"), root.split("/"), strict=False)
            shared = next((at for at, (ours, theirs) in enumerate(pairs) if ours != theirs), None)
            named = re.compile(rf"{re.escape(last_name(root))}(?:[-_.].*)?")
            if shared is not None and any(map(named.fullmatch, path.split("/")[shared:-1])):
                return True
        return False
