"""A session's subagents at any depth: whether they have changed, and which of them failed or edited."""

from django.db.models import Count, OuterRef, QuerySet, Subquery, Value

from apps.lib.hashing import quick_digest
from apps.sessions.ids import MAX_NUMBER, NUMBER_BITS
from apps.sessions.models import Session, Step
from apps.sessions.windows import SHOWN


def subagents_version(session: Session) -> str:
    """Changes whenever one of them does, which the session's own revision does not. Empty if it has none."""
    if not session.subagent_count:
        return ""
    revisions = sorted(subagents_below(session).values_list("pk", "revision"))
    return str(quick_digest((session.subagent_count, session.total_cost_microdollars, revisions)))


def failing_subagents(session: Session) -> list[Session]:
    """Those with failed or interrupted steps of their own, each with their number as `failures`."""
    if not session.subagent_count:
        return []
    first_id = OuterRef("pk") * (1 << NUMBER_BITS)
    own = Step.objects.filter(id__gt=first_id, id__lte=first_id + MAX_NUMBER, inherited=False, gone=False)
    failed = own.filter(SHOWN["failures"])
    count = failed.values(all=Value(1)).annotate(count=Count("pk")).values("count")
    subagents = subagents_below(session).annotate(failures=Subquery(count))
    return list(subagents.filter(failures__gt=0).order_by("started_at", "pk"))


def editing_subagents(session: Session) -> list[Session]:
    if not session.subagent_count:
        return []
    return list(subagents_below(session).filter(files_changed__gt=0).order_by("started_at", "pk"))


def subagents_below(session: Session) -> QuerySet[Session]:
    parents = []
    level = [session.pk]
    while level:
        parents += level
        level = list(Session.objects.filter(parent__in=level, subagent_count__gt=0).values_list("pk", flat=True))
    return Session.objects.filter(parent__in=parents)
