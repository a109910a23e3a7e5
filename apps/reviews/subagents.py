"""Comments on subagents, which fold into their parent as the subagents themselves do."""

from collections import defaultdict
from collections.abc import Collection

from apps.core.bulk import select
from apps.reviews.models import Comment, Thread
from apps.sessions.models import Session

_COUNTS = f"""
WITH RECURSIVE family (top, id) AS (
    SELECT parent_id, id FROM {Session._meta.db_table} WHERE parent_id IN ({{}})
    UNION SELECT top, child.id FROM family JOIN {Session._meta.db_table} AS child ON child.parent_id = family.id
)
SELECT top, family.id, count(*) FROM family
JOIN {Thread._meta.db_table} AS thread ON thread.session_id = family.id
JOIN {Comment._meta.db_table} AS comment ON comment.thread_id = thread.id
GROUP BY top, family.id
"""


def subagent_comments(sessions: Collection[Session]) -> dict[int, dict[int, int]]:
    """By session, how many comments each of its subagents has, at any depth. Those with none are left out."""
    counts: dict[int, dict[int, int]] = defaultdict(dict)
    if ids := [session.pk for session in sessions if session.subagent_count]:
        for top, subagent, count in select(_COUNTS.format(", ".join(["%s"] * len(ids))), ids):
            counts[top][subagent] = count
    return dict(counts)
