"""The state of a person's sources, for the Sources page and the rail."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Q
from django.utils import timezone

from apps.accounts.models import User
from apps.repositories.models import Repository
from apps.sessions.models import Session
from apps.sources.access import is_manager
from apps.sources.models import Problem, Source
from apps.stores.registry import REPOSITORY

SHARED_COLUMNS = ("kind", "owner", "visibility", "writable", "sessions", "archived", "checked_at", "newest_step_at")
READERS_COLUMNS = ("name", "machine", "path", "problems", "offline_reason")
CSV_COLUMNS = SHARED_COLUMNS + READERS_COLUMNS


@dataclass(slots=True)
class SourceState:
    source: Source
    readable: bool  # If not, only its figures may be shown.
    manageable: bool
    can_sync: bool
    sessions: int = 0
    archived: int = 0
    newest_at: datetime | None = None
    problems: int = 0
    waiting: int = 0
    commits: int | None = None  # Set for a repository.

    @property
    def importing(self) -> bool:
        return is_importing(self.source)


def is_importing(source: Source) -> bool:
    never_synced = not (source.synced_at or source.offline_reason or source.machine)
    if source.kind == REPOSITORY:
        return never_synced and not source.problems.exists()
    return never_synced or source.files_done < source.files_total


def can_sync(source: Source, user: User) -> bool:
    return not source.machine and (user.can_review or source.owner_id == user.pk)


def source_states(user: User) -> list[SourceState]:
    readable = set(Source.objects.visible_to(user).values_list("pk", flat=True))
    states = {}
    for source in Source.objects.listed_for(user).select_related("owner").order_by("pk"):
        states[source.pk] = SourceState(source, source.pk in readable, is_manager(source, user), can_sync(source, user))
    sessions = Session.objects.filter(source__in=states).listed().values("source")
    for row in sessions.annotate(total=Count("pk"), gone=Count("pk", filter=Q(archived=True)), newest=Max("ended_at")):
        state = states[row["source"]]
        state.sessions = row["total"]
        state.archived = row["gone"]
        state.newest_at = row["newest"]
    problems = Problem.objects.visible_to(user).filter(source__in=states).values("source")
    for counts in problems.annotate(total=Count("pk"), due=Count("pk", filter=Q(due_at__lte=timezone.now()))):
        state = states[counts["source"]]
        state.problems = counts["due"]
        state.waiting = counts["total"] - counts["due"]
    for source_id, count in Repository.objects.filter(source__in=states).values_list("pk", Count("commits")):
        states[source_id].commits = count
    return list(states.values())


def csv_row(state: SourceState) -> list[object]:
    source = state.source
    row: list[object] = [source.kind, source.owner, source.visibility, source.writable]
    row += [state.sessions, state.archived, source.synced_at, state.newest_at]
    if not state.readable:
        return row + [None] * len(READERS_COLUMNS)
    return [*row, source.name, source.machine, source.shown_path, state.problems, source.offline_reason]
