from typing import Any

from django.apps import AppConfig


class UpkeepConfig(AppConfig):
    name = "apps.upkeep"

    def ready(self) -> None:
        from apps.core.database import database_migrated

        database_migrated.connect(mask_again)


def mask_again(**_: Any) -> None:
    from apps.upkeep.remasking import remask_if_needed

    remask_if_needed()
