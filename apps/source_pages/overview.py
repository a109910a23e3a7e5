"""The state of a person's sources, for the Sources page and the rail."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Q
from django.utils import timezone

from apps.accounts.models import User
from apps.sessions.models import Session
from apps.sources.access import is_manager
from apps.sources.models import Problem, Source

CSV_COLUMNS = (
    *("kind", "owner", "visibility", "writable", "sessions", "archived", "checked_at", "newest_step_at"),
    *("name", "machine", "path", "problems", "offline_reason"),
)


@dataclass(frozen=True, slots=True)
class SourceState:
    source: Source
    readable: bool  # If not, only its figures may be shown.
    manageable: bool
    can_sync: bool
    sessions: int
    archived: int
    newest_at: datetime | None
    problems: int
    waiting: int

    @property
    def importing(self) -> bool:
        return is_importing(self.source)


def is_importing(source: Source) -> bool:
    never_synced = not (source.synced_at or source.offline_reason or source.machine)
    return never_synced or source.files_done < source.files_total


def can_sync(source: Source, user: User) -> bool:
    return not source.machine and (user.can_review or source.owner_id == user.pk)


def source_states(user: User) -> list[SourceState]:
    sources = Source.objects.listed_for(user)
    readable = set(Source.objects.visible_to(user).values_list("pk", flat=True))
    session_rows = Session.objects.filter(source__in=sources).top_level().values_list("source")
    counted = session_rows.annotate(Count("pk"), old=Count("pk", filter=Q(archived=True)), newest=Max("ended_at"))
    sessions = {row[0]: row[1:] for row in counted}
    problem_rows = Problem.objects.visible_to(user).values_list("source")
    due = problem_rows.annotate(Count("pk"), due=Count("pk", filter=Q(due_at__lte=timezone.now())))
    problems = {source_id: (open_count, total - open_count) for source_id, total, open_count in due}
    states = []
    for source in sources.select_related("owner").order_by("pk"):
        rights = (source.pk in readable, is_manager(source, user), can_sync(source, user))
        count, archived, newest_at = sessions.get(source.pk, (0, 0, None))
        states.append(SourceState(source, *rights, count, archived, newest_at, *problems.get(source.pk, (0, 0))))
    return states


def csv_row(state: SourceState) -> list[object]:
    source = state.source
    shared = [source.kind, source.owner, source.visibility, source.writable, state.sessions, state.archived]
    text = [source.name, source.machine, source.shown_path, state.problems, source.offline_reason]
    return [*shared, source.synced_at, state.newest_at, *(each if state.readable else None for each in text)]
