"""Loading and removing the sample data."""

import shutil
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.confirming import fingerprint, require_as_shown
from apps.core.locks import lock
from apps.lib.errors import Refusal
from apps.purge.loss import Loss, loss_of, with_subagents
from apps.purge.removal import remove_source
from apps.repositories.adding import add_repository
from apps.samples.fixing import mark_a_finding_fixed
from apps.samples.own_work import OwnWork, keep_only, own_work_in
from apps.samples.people import add_people, remove_people
from apps.samples.reviewing import add_reviews
from apps.samples.stores import REPOSITORY_FOLDER, config_versions, sample_stores, write_configs, write_sessions
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.discovery import Store
from apps.sync.adding import add_source
from apps.sync.models import DismissedStore
from apps.sync.run import run_jobs_after_sync, sync_source


@dataclass(frozen=True, slots=True)
class RemovalPlan:
    made_up: Loss
    own: Loss
    own_work: list[OwnWork]

    @property
    def what_goes(self) -> object:
        return self.made_up, self.own, [entry.pk for work in self.own_work for entry in work.configs]

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.what_goes)


@dataclass(frozen=True, slots=True)
class Removed:
    kept: list[Source]

    def __str__(self) -> str:
        if not self.kept:
            return "Removed the sample data."
        names = ", ".join(f"“{source}”" for source in self.kept)
        return f"Removed the sample data. What people had added to it is now under Sources, as {names}."


def sample_sources() -> QuerySet[Source]:
    return Source.objects.filter(sample=True)


def sample_folder() -> Path:
    return Path(settings.DATA_DIR).resolve() / "sample-data"


def load_samples(*, by: User) -> bool:
    """Load the sample data, and say whether it was not loaded yet. A load that fails leaves nothing behind."""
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


def plan_removal() -> RemovalPlan:
    own = [work for work in map(own_work_in, sample_sources().order_by("pk")) if work]
    kept = with_subagents([session for work in own for session in work.sessions])
    made_up = Session.objects.filter(source__sample=True).exclude(pk__in=[session.pk for session in kept])
    return RemovalPlan(loss_of(made_up), loss_of(kept), own)


def remove_samples(*, by: User, keep_own: bool = True, shown: str | None = None) -> Removed | None:
    """Remove the sample data, if there is any. With `keep_own`, a store that holds someone's work stays as a source."""
    require_admin(by)
    with lock("samples"):
        if not sample_sources().exists():
            _clear(by)
            return None
        for source in sample_sources():
            sync_source(source)
        plan = plan_removal()
        require_as_shown(shown, plan.what_goes)
        kept = plan.own_work if keep_own else []
        for work in kept:
            keep_only(work, by=by)
        _clear(by)
        audit(by, "samples.remove", "sample data")
        return Removed(list(Source.objects.filter(pk__in=[work.source.pk for work in kept]).order_by("pk")))


def _load(by: User) -> None:
    folder = sample_folder()
    now = timezone.localtime()
    first_configs, *edits = config_versions()
    write_sessions(folder, now)
    write_configs(folder, first_configs, now)
    people = add_people(by=by)
    sources = _register(people, by)
    for files in ([], *edits):
        write_configs(folder, files, now)
        for source in sources:
            sync_source(source)
    _add_repository(by)
    run_jobs_after_sync()
    add_reviews(people, by)
    mark_a_finding_fixed(now)


def _add_repository(by: User) -> None:
    folder = sample_folder() / REPOSITORY_FOLDER
    if (folder / "HEAD").exists():  # If not, this machine has no git.
        sync_source(add_repository(str(folder), by=by, sample=True).source)


@transaction.atomic
def _register(people: dict[str, User], by: User) -> list[Source]:
    sources = []
    for kind, sample in sample_stores().items():
        store = Store(kind, sample_folder() / kind)
        owner = people[sample.owner]
        sources.append(add_source(store, name=sample.name, owner=owner, writable=True, sample=True, by=by))
    return sources


def _clear(by: User) -> None:
    for source in sample_sources():
        remove_source(source, by=by)
        DismissedStore.objects.filter(kind=source.kind, path=source.path, machine="").delete()
    remove_people(by=by)
    _clear_folder()


def _clear_folder() -> None:
    """Delete the sample folder. The stores of real sources in it move to a folder of their own."""
    folder = sample_folder()
    real = [source for source in Source.objects.filter(machine="") if source.root.is_relative_to(folder)]
    if not real or not folder.is_dir():
        shutil.rmtree(folder, ignore_errors=True)
        return
    for store in (folder / name for name in (*sample_stores(), REPOSITORY_FOLDER)):
        if not any(source.root.is_relative_to(store) or store.is_relative_to(source.root) for source in real):
            shutil.rmtree(store, ignore_errors=True)
    names = (folder.with_name(f"kept-data-{number}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    with transaction.atomic():
        for source in real:
            Source.objects.filter(pk=source.pk).update(path=str(kept / source.root.relative_to(folder)))
        try:
            folder.rename(kept)
        except OSError as error:
            raise Refusal(f"{folder} holds your own work, and cannot be moved to {kept}: {error.strerror}.") from None
