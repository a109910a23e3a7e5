"""Loading and removing the sample data."""

import shutil
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.locks import lock
from apps.samples.people import add_people, remove_people
from apps.samples.reviewing import add_reviews
from apps.samples.stores import config_versions, write_configs, write_sessions
from apps.sources.access import require_manager
from apps.sources.models import Source
from apps.stores.discovery import Store
from apps.stores.errors import Refusal
from apps.sync.adding import add_source
from apps.sync.models import DismissedStore
from apps.sync.purge import purge_source
from apps.sync.run import sync_source

SOURCES = {  # By kind, the name and whose it is.
    "claude-code": ("Sample coding", "dev"),
    "vtcode": ("Sample storefront", "dev"),
    "arc-llama": ("Sample chats", "dev"),
    "crabtalk": ("Sample help desk", "lead"),
    "tinycortex": ("Sample assistant", "lead"),
    "tinyagents": ("Sample order flows", "lead"),
}


def sample_sources() -> QuerySet[Source]:
    return Source.objects.filter(sample=True)


def sample_folder() -> Path:
    return Path(settings.DATA_DIR).resolve() / "sample-data"


def load_samples(*, by: User) -> bool:
    """False if they were loaded already. A load that fails leaves nothing behind."""
    require_admin(by)
    with lock("samples"):
        if sample_sources().exists():
            return False
        _clear(by)
        try:
            _load(by)
        except BaseException as error:
            _clear(by)
            if isinstance(error, OSError):
                raise Refusal(f"The sample data cannot be written to {sample_folder()}: {error.strerror}.") from None
            raise
        audit(by, "samples.load", "sample data")
        return True


def remove_samples(*, by: User) -> bool:
    """False if there were none."""
    require_admin(by)
    with lock("samples"):
        were_loaded = sample_sources().exists()
        _clear(by)
        if were_loaded:
            audit(by, "samples.remove", "sample data")
        return were_loaded


def _load(by: User) -> None:
    folder, now = sample_folder(), timezone.localtime()
    first_configs, *edits = config_versions()
    stores = write_sessions(folder, now)
    write_configs(folder, first_configs, now)
    people = add_people(by=by)
    sources = _register(stores, people, by)
    for files in ([], *edits):
        write_configs(folder, files, now)
        for source in sources:
            sync_source(source)
    add_reviews(people, by)


@transaction.atomic
def _register(stores: list[Store], people: dict[str, User], by: User) -> list[Source]:
    sources = []
    for store in stores:
        name, owner = SOURCES[store.kind]
        source = add_source(store, name=name, owner=people[owner], writable=True, by=by)
        Source.objects.filter(pk=source.pk).update(sample=True)
        sources.append(source)
    return sources


def _clear(by: User) -> None:
    sources = list(sample_sources())
    for source in sources:
        require_manager(source, by)
    for source in sources:
        purge_source(source, by=by)
        DismissedStore.objects.filter(kind=source.kind, path=source.path, machine="").delete()
    remove_people(by=by)
    shutil.rmtree(sample_folder(), ignore_errors=True)
