"""The session list's Review column, for its CSV."""

from collections.abc import Sequence

from apps.core.tables import Column
from apps.reviews.handover import standings
from apps.sessions.models import Session


def review_column(sessions: Sequence[Session]) -> Column:
    of = standings(sessions)
    fields = {
        "verdict": lambda session: of[session.pk].grade,
        "scores": lambda session: of[session.pk].scores,
        "assignee": lambda session: of[session.pk].assignee,
        "comments": lambda session: of[session.pk].all_comments,
        "tags": lambda session: ", ".join(of[session.pk].tags),
    }
    return Column("Review", fields)
