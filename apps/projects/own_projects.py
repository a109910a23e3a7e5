"""The projects of one person's or one machine's sessions, as they are listed for choosing which to share."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet

from apps.lib.paths import below, folded, last_name, normal
from apps.projects.choices import WHEREABOUTS_COLUMNS, Choices, Whereabouts, whereabouts_of
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.sources.sharing import widest


@dataclass(eq=False)
class OwnProject:
    name: str
    remote: str = ""
    folders: set[str] = field(default_factory=set)  # Its main checkouts, or its one folder.
    sessions: list[Session] = field(default_factory=list)  # Without subagents, and with few columns.

    @property
    def key(self) -> str:
        return self.remote or min(self.folders)

    @property
    def active_at(self) -> datetime:
        return max(session.active_at for session in self.sessions)

    @cached_property
    def places(self) -> set[Whereabouts]:
        if not self.sessions:
            return {Whereabouts(folder, folder, self.remote) for folder in self.folders}
        return {whereabouts_of(session, session.source.path) for session in self.sessions}

    @property
    def sources(self) -> set[Source]:
        return {session.source for session in self.sessions}

    @property
    def is_repository(self) -> bool:
        return any(where.main or where.remote for where in self.places)

    def visibility(self, choices: Choices, otherwise: str) -> str:
        """Return how widely these choices share it. Where its folders differ, that is the widest."""
        return widest(*(choices.visibility(where, otherwise) for where in self.places))

    def is_at(self, where: Whereabouts) -> bool:
        if where.remote and where.remote.lower() == self.remote.lower():
            return True
        own = {folded(folder) for folder in self.folders} | {folded(place.folder) for place in self.places}
        return folded(where.folder) in own or folded(where.main) in own

    def lies_in(self, folder: str) -> bool:
        return any(folded(own) == folded(folder) or below(own, folder) for own in self.folders)


def own_projects(sessions: QuerySet[Session]) -> list[OwnProject]:
    """Group sessions by remote, and else by folder. Unlike their `project`, a name alone joins nothing here."""
    columns = ("source", "project", "root", "active_at", "visibility", "withheld", "offered", *WHEREABOUTS_COLUMNS)
    listed = list(sessions.filter(parent=None).only(*columns).prefetch_related("source").order_by("-active_at", "pk"))
    remotes = defaultdict(set)
    for session in listed:
        if session.remote:
            remotes[folded(_main_folder(session))].add(session.remote)
    projects: dict[str, OwnProject] = {}
    for session in listed:
        folder = _main_folder(session)
        known = remotes[folded(folder)]
        remote = session.remote or (min(known) if len(known) == 1 else "")
        name = session.project or f"{session.source.format.label} sessions with no project"
        project = projects.setdefault(remote.lower() or folded(folder), OwnProject(name, remote))
        project.folders.add(folder)
        project.sessions.append(session)
    return list(projects.values())


def project_at(where: Whereabouts) -> OwnProject:
    """Stand for a project that has no session yet."""
    folder = where.main or where.folder
    return OwnProject(last_name(where.remote or folder), where.remote, {folder})


def _main_folder(session: Session) -> str:
    return session.main_checkout or session.root or normal(session.cwd) or normal(session.source.path)
