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
    remotes: set[str] = field(default_factory=set)  # In lower case. It has several if the repository has moved.
    folders: set[str] = field(default_factory=set)  # Its main checkouts, or its one folder.
    sessions: list[Session] = field(default_factory=list)  # Without subagents, and with few columns.

    @property
    def key(self) -> str:
        return min(self.remotes or self.folders)

    @property
    def active_at(self) -> datetime:
        return max(session.active_at for session in self.sessions)

    @cached_property
    def places(self) -> set[Whereabouts]:
        if not self.sessions:
            return {Whereabouts(folder, folder, min(self.remotes, default="")) for folder in self.folders}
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
        if where.remote.lower() in self.remotes:
            return True
        own = {folded(folder) for folder in self.folders} | {folded(place.folder) for place in self.places}
        return folded(where.folder) in own or folded(where.main) in own

    def lies_in(self, folder: str) -> bool:
        return any(folded(own) == folded(folder) or below(own, folder) for own in self.folders)


def own_projects(sessions: QuerySet[Session]) -> list[OwnProject]:
    """Group sessions by remote, and else by folder. Unlike their `project`, a name alone joins nothing here."""
    columns = (
        "source",
        "project",
        "repository",
        "root",
        "active_at",
        "visibility",
        "withheld",
        "offered",
        *WHEREABOUTS_COLUMNS,
    )
    listed = list(sessions.filter(parent=None).only(*columns).prefetch_related("source").order_by("-active_at", "pk"))
    repositories = defaultdict(set)
    for session in listed:
        if session.remote:
            repositories[folded(_main_folder(session))].add(_repository_of(session))
    projects: dict[str, OwnProject] = {}
    for session in listed:
        folder = _main_folder(session)
        in_folder = repositories[folded(folder)]
        key = _repository_of(session) or (min(in_folder) if len(in_folder) == 1 else folded(folder))
        name = session.project or f"{session.source.format.label}, no project"
        project = projects.setdefault(key, OwnProject(name))
        project.remotes.update(filter(None, [session.remote.lower()]))
        project.folders.add(folder)
        project.sessions.append(session)
    return list(projects.values())


def project_at(where: Whereabouts) -> OwnProject:
    """Stand for a project that has no session yet."""
    folder = where.main or where.folder
    return OwnProject(last_name(where.remote or folder), set(filter(None, [where.remote.lower()])), {folder})


def _main_folder(session: Session) -> str:
    return session.main_checkout or session.root or normal(session.cwd) or normal(session.source.path)


def _repository_of(session: Session) -> str:
    """Return a session's repository, unless that was only guessed from its folder's name."""
    return (session.repository or session.remote).lower() if session.remote else ""
