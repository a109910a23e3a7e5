"""Quick looks that spare most pages the exact queries, which cost far more to build than to run.

They ignore who may see what, so they only decide whether to ask.
"""

from collections.abc import Sequence

from apps.accounts.models import User
from apps.core.bulk import select
from apps.reviews.models import Assignment, Item, Notification, Tag, Thread, Verdict
from apps.sessions.models import Session


def touched(sessions: Sequence[Session]) -> list[Session]:
    """Those that anyone has assigned, tagged, judged, commented on or queued."""
    ids, tables = [session.pk for session in sessions], (Assignment, Tag, Verdict, Thread, Item)
    marks = ", ".join(["%s"] * len(ids))
    parts = (f"SELECT session_id FROM {table._meta.db_table} WHERE session_id IN ({marks})" for table in tables)
    found = {pk for (pk,) in select(" UNION ".join(parts), ids * len(tables))}
    return [session for session in sessions if session.pk in found]


def may_be_awaited(user: User) -> bool:
    columns = ((Assignment, "assignee_id"), (Thread, "assignee_id"), (Notification, "person_id"))
    parts = (f"EXISTS (SELECT 1 FROM {table._meta.db_table} WHERE {column} = %s)" for table, column in columns)
    return bool(select(f"SELECT {' OR '.join(parts)}", [user.pk] * len(columns))[0][0])
