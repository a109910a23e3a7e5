"""Grouping the places where sessions ran into repositories. It takes a set, so their order cannot matter."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from apps.lib.paths import folded, last_name, lineage, normal
from apps.lib.text import bounded
from apps.sessions.worktrees import is_home, is_shelf


class Place(NamedTuple):
    """What one session knows of where it ran. `Session` explains the fields."""

    source_id: int
    cwd: str
    on_a_branch: bool
    remote: str
    checkout: str
    main_checkout: str
    kept_back: bool = False  # The team cannot read it, whatever its source's visibility.


class Found(NamedTuple):
    """What follows for a session from all the places. These are fields of `Session` too."""

    root: str
    repository: str
    found_project: str


class Columns(NamedTuple):
    """The same, with the name that the admins' changes make of it."""

    root: str
    repository: str
    found_project: str
    project: str


class Folders:
    """What the sessions of one machine tell of its folders."""

    def __init__(self, places: Collection[Place]) -> None:
        self._mains: dict[str, str] = {}  # By the top folder of each known checkout.
        self._remotes: dict[str, set[str]] = defaultdict(set)
        self._on_a_branch: set[str] = set()
        for place in sorted(places):
            for folder in filter(None, [place.checkout, place.main_checkout]):
                self._mains[folded(folder)] = place.main_checkout or folder
            if place.remote:
                for folder in filter(None, [place.checkout or normal(place.cwd), place.main_checkout]):
                    self._remotes[folded(folder)].add(place.remote.lower())
            if place.on_a_branch and not is_shelf(normal(place.cwd)):
                self._on_a_branch.add(folded(normal(place.cwd)))
        self._tops: dict[str, set[str]] = defaultdict(set)  # The remotes that each top folder has had.
        for place in places:
            if place.remote:
                for folder in filter(None, [self.root_of(place), place.main_checkout]):
                    self._tops[folded(folder)].add(place.remote.lower())

    def root_of(self, place: Place) -> str:
        """Return the top folder of the checkout that a session ran in, or else its working folder."""
        if place.checkout:
            return place.checkout
        cwd = normal(place.cwd)
        folders = [folder for folder in lineage(cwd) if folder == cwd or not is_home(folder)]
        if place.remote:
            return self._top_with(place.remote.lower(), folders) or cwd
        for folder in folders:
            if folded(folder) in self._mains or folded(folder) in self._tops:
                return folder
        return next((folder for folder in reversed(folders) if folded(folder) in self._on_a_branch), cwd)

    def main_of(self, root: str) -> str:
        return self._mains.get(folded(root), root)

    def remotes_of(self, root: str) -> set[str]:
        return self._tops.get(folded(root)) or self._tops.get(folded(self.main_of(root)), set())

    def _top_with(self, remote: str, folders: list[str]) -> str:
        """Return the highest folder that is known to have a remote, or the nearest above that with its name."""
        while len(folders) > 1 and any(remote in self._remotes.get(folded(each), ()) for each in folders[1:]):
            folders = folders[1:]
        named = [folder for folder in folders if last_name(folder).lower() == last_name(remote)]
        return next(iter(named or folders), "")


class Repositories:
    """The repositories of some places, with their names. Those in `settled` keep the names that they have there."""

    def __init__(self, places: Collection[Place], settled: "Repositories | None" = None) -> None:
        self._known: dict[str, tuple[str, str]] = dict(settled._known) if settled else {}  # Repository and name.
        groups = []
        for group in _same_repositories(places):
            if known := self._known_one_in(group):
                self._known = {remote.lower(): known for remote in group} | self._known
            else:
                groups.append(group)
        taken = [*{repository for repository, _ in self._known.values()}, *map(min, groups)]
        namesakes = defaultdict(list)
        for repository in taken:
            namesakes[last_name(repository).lower()].append(repository)
        for group in groups:
            repository = min(group)
            name = _shortest_name(repository, namesakes[last_name(repository).lower()])
            self._known |= {remote.lower(): (repository, name) for remote in group}
        self._by_last_name = {name: each[0].lower() for name, each in namesakes.items() if len(each) == 1}

    def find(self, place: Place, folders: Folders) -> Found:
        root = folders.root_of(place)
        remotes = {place.remote.lower()} if place.remote else folders.remotes_of(root)
        name = bounded(last_name(folders.main_of(root)))
        if not remotes and name.lower() in self._by_last_name:
            remotes = {self._by_last_name[name.lower()]}
        candidates = {self._known[remote] for remote in remotes}
        if len(candidates) == 1:
            return Found(root, *candidates.pop())
        return Found(root, "", name)

    def _known_one_in(self, group: set[str]) -> tuple[str, str] | None:
        for remote in sorted(group):
            if known := self._known.get(remote.lower()):
                return known
        return None


def find_all(
    places: Collection[Place], machines: Mapping[int, object], repositories: Repositories
) -> dict[Place, Found]:
    """Find each place's project. `machines` has, by source, a value that is equal where two sources share a disk."""
    by_machine = defaultdict(list)
    for place in places:
        by_machine[machines[place.source_id]].append(place)
    found: dict[Place, Found] = {}
    for neighbours in by_machine.values():
        folders = Folders(neighbours)
        found |= {place: repositories.find(place, folders) for place in neighbours}
    return _spelled_alike(found)


def _spelled_alike(found: Mapping[Place, Found]) -> dict[Place, Found]:
    """Give one name to the folders whose names differ only in case."""
    spellings = {name.lower(): name for name in sorted({each.found_project for each in found.values()})}
    alike = dict(found)
    for place, each in found.items():
        if not each.repository:
            alike[place] = each._replace(found_project=spellings[each.found_project.lower()])
    return alike


def _same_repositories(places: Iterable[Place]) -> list[set[str]]:
    """Group remotes by repository. One that keeps its last name and its folder in one store has only moved."""
    together: dict[object, set[str]] = defaultdict(set)
    for place in places:
        if place.remote:
            together[place.remote.lower()].add(place.remote)
        if place.remote and place.cwd:
            folder = folded(normal(place.cwd))
            together[place.source_id, folder, last_name(place.remote).lower()].add(place.remote)
    groups: dict[str, set[str]] = {}
    for remotes in together.values():
        joined = remotes.union(*(groups.get(remote, ()) for remote in remotes))
        groups |= dict.fromkeys(joined, joined)
    return [groups[remote] for remote in sorted(groups) if remote == min(groups[remote])]


def _shortest_name(repository: str, namesakes: Iterable[str]) -> str:
    """Return as little of a remote's end as tells it from the others: `api`, else `acme/api`, else more."""
    parts = repository.split("/")
    others = [f"/{each.lower()}" for each in namesakes if each != repository]
    for count in range(1, len(parts)):
        name = "/".join(parts[-count:])
        if not any(other.endswith(f"/{name.lower()}") for other in others):
            return name
    return repository
