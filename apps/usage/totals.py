"""The totals of a session that include its subagents."""

from collections.abc import Sequence

from django.db.models import Count, Q, Sum

from apps.sessions.models import Session
from apps.usage.figures import known_sum


def refresh_totals(sessions: Sequence[Session]) -> None:
    """Recompute the totals that include subagents, for these saved sessions and their ancestors."""
    with_children = Session.objects.filter(parent__in=sessions).values_list("parent", flat=True).distinct()
    depths = {}
    for start in {*with_children, *(session.parent_id for session in sessions)}:
        for depth, pk in enumerate(reversed(lineage_of(start))):
            depths[pk] = depth
    for pk in sorted(depths, key=depths.__getitem__, reverse=True):
        session = Session.objects.get(pk=pk)
        below = session.children.aggregate(
            count=Count("pk") + Sum("subagent_count", default=0),
            cost=Sum("total_cost_microdollars"),
            estimates=Count("pk", filter=Q(total_cost_is_estimate=True)),
        )
        set_totals(session, below["count"], below["cost"], bool(below["estimates"]))
        session.save(update_fields=["subagent_count", "total_cost_microdollars", "total_cost_is_estimate"])


def set_totals(session: Session, subagents: int = 0, their_cost: int | None = None, estimated: bool = False) -> None:
    costs = (session.recorded_cost_microdollars, session.estimated_cost_microdollars, their_cost)
    session.subagent_count = subagents
    session.total_cost_microdollars = known_sum(costs)
    session.total_cost_is_estimate = estimated or session.estimated_cost_microdollars is not None


def lineage_of(pk: int | None) -> list[int]:
    """Return the ids of a session and its ancestors, nearest first."""
    lineage = []
    while pk is not None:
        lineage.append(pk)
        pk = Session.objects.values_list("parent", flat=True).get(pk=pk)
    return lineage
