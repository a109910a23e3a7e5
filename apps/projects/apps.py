from typing import Any

from django.apps import AppConfig


class ProjectsConfig(AppConfig):
    name = "apps.projects"

    def ready(self) -> None:
        from apps.core.database import database_migrated
        from apps.sources.managing import sharing_changed

        database_migrated.connect(locate_earlier)
        sharing_changed.connect(follow_sharing)


def locate_earlier(**_: Any) -> None:
    from apps.projects.regrouping import locate_earlier_sessions

    locate_earlier_sessions()


def follow_sharing(**_: Any) -> None:
    """Regroup when a source is shared differently, since that decides whose projects it has a part in."""
    from apps.projects.regrouping import regroup_sessions

    regroup_sessions.ask()
