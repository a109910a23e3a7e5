from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_delete


class OutcomesConfig(AppConfig):
    name = "apps.outcomes"

    def ready(self) -> None:
        post_delete.connect(_ask_for_parent, sender="agent_sessions.Session")


def _ask_for_parent(instance: Any, **_: Any) -> None:
    """A purged subagent's checks must leave its parent's outcome, and no sync follows a purge."""
    from apps.outcomes.jobs import refresh_outcomes

    if instance.parent_id:
        refresh_outcomes.ask()
