from typing import Any

from django.apps import AppConfig
from django.db.models.signals import pre_delete


class FindingsConfig(AppConfig):
    name = "apps.findings"

    def ready(self) -> None:
        from apps.sessions.following import text_withdrawn

        pre_delete.connect(_forget, sender="agent_sessions.Session")
        text_withdrawn.connect(_forget)


def _forget(instance: Any, **_: Any) -> None:
    from apps.findings.forgetting import forget_session

    forget_session(instance.pk)
