"""How widely a session is shared by the choices that its owner has made for projects.

A choice names a folder and a remote, and not a project's name: two folders called `api` may be unrelated.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from apps.lib.paths import folded, lineage, normal
from apps.sessions.models import Session
from apps.sessions.worktrees import is_home, is_shelf
from apps.sources.sharing import narrowest

WHEREABOUTS_COLUMNS = ("cwd", "checkout", "main_checkout", "remote")


class Whereabouts(NamedTuple):
    """Where a session ran, as far as it shows that itself."""

    folder: str  # Its checkout, or else its working folder, or else its store.
    main: str = ""  # The main checkout. Empty if no checkout is known.
    remote: str = ""


def whereabouts_of(session: Session, store: str) -> Whereabouts:
    folder = session.checkout or normal(session.cwd) or normal(store)
    return Whereabouts(folder, session.main_checkout or session.checkout, session.remote)


class Chosen(Protocol):
    folder: str
    remote: str
    visibility: str


class Choices:
    def __init__(self, chosen: Iterable[Chosen]) -> None:
        self._by_folder: dict[str, list[Chosen]] = defaultdict(list)
        self._by_remote: dict[str, list[Chosen]] = defaultdict(list)
        for choice in chosen:
            self._by_folder[folded(choice.folder)].append(choice)
            self._by_remote[choice.remote].append(choice)

    def for_project(self, where: Whereabouts) -> str | None:
        """Return what was chosen for this very project, or None."""
        found = list(self._by_remote.get(where.remote.lower(), ())) if where.remote else []
        for folder in filter(None, [where.folder, where.main]):
            found += self._of_checkout(folder, where.remote)
        if not found and not where.main:  # It may have run in a subfolder.
            above = (self._of_checkout(folder, where.remote) for folder in _above(where.folder) if not is_shelf(folder))
            found = next(filter(None, above), [])
        return narrowest(*(choice.visibility for choice in found)) if found else None

    def visibility(self, where: Whereabouts, otherwise: str) -> str:
        """Return the project's choice. Without one, `otherwise`, but no wider than a chosen folder around it."""
        if chosen := self.for_project(where):
            return chosen
        for folder in [where.folder, *_above(where.folder)]:
            if around := self._by_folder.get(folded(folder)):
                return narrowest(otherwise, *(choice.visibility for choice in around))
        return otherwise

    def _of_checkout(self, folder: str, remote: str) -> list[Chosen]:
        """List a folder's choices, but for those made while it held another repository."""
        chosen = self._by_folder.get(folded(folder), ())
        return [each for each in chosen if not remote or each.remote in ("", remote.lower())]


def _above(folder: str) -> list[str]:
    return [each for each in lineage(folder)[1:] if not is_home(each)]
