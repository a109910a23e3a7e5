from typing import Any

from django.apps import AppConfig
from django.db.models.signals import pre_delete


class FindingsConfig(AppConfig):
    name = "apps.findings"

    def ready(self) -> None:
        from apps.projects.regrouping import sessions_regrouped
        from apps.sessions.following import text_withdrawn

        pre_delete.connect(_forget, sender="agent_sessions.Session")
        text_withdrawn.connect(_forget)
        sessions_regrouped.connect(_examine)


def _forget(instance: Any, **_: Any) -> None:
    from apps.findings.forgetting import forget_session

    if forget_session(instance):
        _examine()


def _examine(**_: Any) -> None:
    from apps.findings.examining import examine_sessions

    examine_sessions.ask()
