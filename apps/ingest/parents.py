"""Linking subagents to their parents, which may arrive in any order."""

from collections.abc import Sequence

from apps.sessions.models import Session
from apps.sources.models import Source
from apps.usage.totals import lineage_of


def link_parents(source: Source, sessions: Sequence[Session]) -> None:
    """Link these sessions to their parents, and adopt the stored ones that were waiting for them."""
    orphans = source.sessions.filter(parent_native_id__in=[session.native_id for session in sessions], parent=None)
    children = [*sessions, *orphans.exclude(pk__in=[session.pk for session in sessions])]
    named = source.sessions.filter(native_id__in={child.parent_native_id for child in children}, replaced=False)
    parents = dict(named.values_list("native_id", "pk"))
    for child in children:
        parent_id = parents.get(child.parent_native_id or "")
        if parent_id != child.parent_id and child.pk not in lineage_of(parent_id):
            child.parent_id = parent_id
            Session.objects.filter(pk=child.pk).update(parent=parent_id)
