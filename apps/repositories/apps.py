from typing import Any

from django.apps import AppConfig
from django.db import transaction
from django.db.models.signals import pre_delete


class RepositoriesConfig(AppConfig):
    name = "apps.repositories"

    def ready(self) -> None:
        pre_delete.connect(remove_mirror, sender=self.get_model("Repository"))


def remove_mirror(instance: Any, **_: Any) -> None:
    """Take the mirror of a purged repository off the disk."""
    from apps.repositories import mirrors

    if instance.is_mirror:
        folder = instance.folder
        transaction.on_commit(lambda: mirrors.remove(folder))
