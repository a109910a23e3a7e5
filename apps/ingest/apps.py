from typing import Any

from django.apps import AppConfig


class IngestConfig(AppConfig):
    name = "apps.ingest"

    def ready(self) -> None:
        from apps.core.database import database_migrated
        from apps.projects.visibility import session_superseded

        database_migrated.connect(identify_earlier)
        session_superseded.connect(pass_on_title)


def identify_earlier(**_: Any) -> None:
    from apps.ingest.earlier_sessions import identify_earlier_sessions

    identify_earlier_sessions()


def pass_on_title(old_id: int, new_id: int, **_: Any) -> None:
    from apps.ingest import titles

    titles.pass_on_given_title(old_id, new_id)
