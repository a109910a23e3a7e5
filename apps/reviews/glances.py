"""A quick look that spares most pages the exact queries, which cost far more to build than to run.

It ignores who may see what, so it only decides whether to ask.
"""

from collections.abc import Sequence

from apps.core.bulk import select
from apps.reviews.models import Assignment, Item, Tag, Thread, Verdict
from apps.reviews.subagents import subagent_comments
from apps.sessions.models import Session


def touched(sessions: Sequence[Session]) -> list[Session]:
    """Those that anyone has assigned, tagged, judged, commented on or queued, or whose subagents have comments."""
    ids, tables = [session.pk for session in sessions], (Assignment, Tag, Verdict, Thread, Item)
    marks = ", ".join(["%s"] * len(ids))
    parts = (f"SELECT session_id FROM {table._meta.db_table} WHERE session_id IN ({marks})" for table in tables)
    found = {pk for (pk,) in select(" UNION ".join(parts), ids * len(tables))} | subagent_comments(sessions).keys()
    return [session for session in sessions if session.pk in found]
