"""What Tracedesk knows of a session and its files do not say. These facts outlast every new reading."""

from collections.abc import Sequence
from typing import Any

from apps.sessions.models import Session

IS_COPY = "Saved as a copy"  # The calls that are marked as inherited stay so.
EARLIER_HOLDERS = "Earlier sessions with this id"


def kept_facts(session: Session) -> dict[str, Any]:
    return {label: value for label, value in session.facts.items() if label in (IS_COPY, EARLIER_HOLDERS)}


def facts_of_successor(holders: Sequence[Session]) -> dict[str, Any]:
    """For a new session whose id these have had. The number tells it from each of them."""
    if not holders:
        return {}
    return {EARLIER_HOLDERS: 1 + max(holder.facts.get(EARLIER_HOLDERS, 0) for holder in holders)}
