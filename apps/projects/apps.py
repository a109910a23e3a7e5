from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class ProjectsConfig(AppConfig):
    name = "apps.projects"

    def ready(self) -> None:
        from apps.core.database import database_migrated

        database_migrated.connect(locate_earlier)
        post_save.connect(follow_sharing, "sources.Source")


def locate_earlier(**_: Any) -> None:
    from apps.projects.regrouping import locate_earlier_sessions

    locate_earlier_sessions()


def follow_sharing(update_fields: frozenset[str] | None, **_: Any) -> None:
    """Regroup when a source is shared differently, since that decides whose projects it has a part in."""
    from apps.projects.regrouping import regroup_sessions

    if update_fields and not update_fields.isdisjoint({"visibility", "owner"}):
        regroup_sessions.ask()
