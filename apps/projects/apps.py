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


def follow_sharing(source: Any, **_: Any) -> None:
    """A source's sharing bears on its sessions and their copies, and on whose projects they have a part in."""
    from apps.projects.regrouping import regroup_sessions
    from apps.projects.visibility import refresh_visibility

    refresh_visibility(source.sessions.values_list("pk", flat=True))
    regroup_sessions.ask()
