"""A session's subagents at any depth: which call launched each, and which have changed, failed or edited."""

from django.db.models import Count, Q, QuerySet, Subquery, Value

from apps.lib.hashing import quick_digest
from apps.sessions.models import Session, Step
from apps.sessions.windows import SHOWN


def launched_subagents(session: Session, calls: dict[str, str]) -> dict[str, Session]:
    """Find the subagents of calls, by each call's key. `calls` maps a key to the native id that it names, if any."""
    native_ids = set(calls.values()) - {""}
    if not native_ids and not session.subagent_count:
        return {}
    # A subagent whose id another session's had first is called ID/PARENT.
    renamed_ids = {f"{native_id}/{session.native_id}" for native_id in native_ids}
    is_named = Q(native_id__in=native_ids | renamed_ids, replaced=False)
    own = Session.objects.filter(is_named | Q(launched_by__in=calls), parent=session)
    found = own | Session.objects.beside(session).filter(is_named)
    by_native_id = {child.native_id: child for child in found}
    by_key = {child.launched_by: child for child in found}
    for key, native_id in calls.items():
        child = by_native_id.get(f"{native_id}/{session.native_id}") or by_native_id.get(native_id)
        if native_id and child:
            by_key[key] = child
    return by_key


def subagents_version(session: Session) -> str:
    """Return a text that changes whenever a subagent does, which the session's own revision does not."""
    if not session.subagent_count:
        return ""
    revisions = sorted(subagents_below(session).values_list("pk", "revision"))
    return str(quick_digest((session.subagent_count, session.total_cost_microdollars, revisions)))


def failing_subagents(session: Session) -> list[Session]:
    """List those with failed or interrupted steps of their own, each with their number as `failures`."""
    if not session.subagent_count:
        return []
    failed = Step.objects.in_outer_session("pk").own().filter(SHOWN["failures"])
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
