"""A person's pushed sources. Every look-up is by owner, so nobody can reach another's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from msgspec.structs import asdict, replace

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.locks import lock
from apps.lib.errors import Conflict, NotFound
from apps.lib.text import safe_text
from apps.projects.regrouping import regroup_sessions
from apps.push import messages
from apps.push.models import PushedConfig, PushedSession, PushedSource
from apps.push.server.checks import check_offer
from apps.push.server.recognising import earlier_source
from apps.push.server.stripping import remove_text
from apps.push.totals import bare_id
from apps.sources.models import Problem, Source, Visibility
from apps.sources.sharing import NARROWEST_FIRST
from apps.stores.registry import FORMATS
from apps.sync.models import DismissedStore


def known_sources(owner: User) -> list[messages.Known]:
    return [
        messages.Known(each.alias, each.source.machine, each.source.kind, _is_withdrawn(each))
        for each in _of(owner)
        if each.source
    ]


def holdings(owner: User, alias: str) -> messages.Holdings:
    pushed = _of(owner).filter(alias=alias).first()
    if not pushed or not pushed.source:
        return messages.Holdings(purged=bool(pushed))
    source = pushed.source
    sessions = PushedSession.objects.filter(source=source)
    purged = sessions.filter(session=None, native_id__in=source.tombstones.filter(expired_at=None).values("native_id"))
    configs = PushedConfig.objects.filter(entry__source=source).values_list("alias", "mark", "revision")
    return messages.Holdings(
        visibility=source.visibility,
        sessions=dict(sessions.values_list("alias", "mark")),
        purged_sessions=set(purged.values_list("alias", flat=True)),
        configs={entry: (mark, revision) for entry, mark, revision in configs},
    )


@contextmanager
def receiving(owner: User, alias: str) -> Iterator[tuple[PushedSource, Source]]:
    """Hold a source's sync lock, and yield it as it is once the lock is ours."""
    with lock(f"sync-{pushed_source(owner, alias)[1].pk}"):
        yield pushed_source(owner, alias)


def pushed_source(owner: User, alias: str) -> tuple[PushedSource, Source]:
    pushed = _of(owner).filter(alias=alias).first()
    if not pushed or not pushed.source:
        raise NotFound("The server has no such source of yours. It may just have been purged.")
    return pushed, pushed.source


def take_offer(owner: User, alias: str, offer: messages.Offer) -> None:
    check_offer(offer)
    with lock(f"push-{owner.pk}"):
        pushed = _of(owner).filter(alias=alias).first() or _register(owner, alias, offer)
        if not pushed.source:
            return
        with receiving(owner, alias) as (pushed, source):
            _update(pushed, source.pk, offer)
            if pushed.has_text and not offer.has_text:
                remove_text(source)
                PushedSource.objects.filter(pk=pushed.pk).update(has_text=False)


def _of(owner: User) -> QuerySet[PushedSource]:
    return PushedSource.objects.filter(owner=owner).select_related("source")


def _is_withdrawn(pushed: PushedSource) -> bool:
    return pushed.offered == Visibility.PRIVATE and not pushed.has_text


def _place(alias: str, offer: messages.Offer) -> dict[str, str]:
    path = offer.path if offer.has_text else bare_id(alias)
    return {"machine": offer.machine, "kind": offer.kind, "path": path}


@transaction.atomic
def _register(owner: User, alias: str, offer: messages.Offer) -> PushedSource:
    place = _place(alias, offer)
    pushed = earlier_source(_of(owner), offer)
    if pushed:
        pushed.alias = alias
        pushed.save()
        PushedConfig.objects.filter(entry__source=pushed.source).delete()
        PushedSession.objects.filter(source=pushed.source_id).delete()
        return pushed
    source = None
    if not DismissedStore.objects.filter(owner=owner, **place).exists():
        source = Source.objects.create(owner=owner, name=_name(offer), visibility=offer.visibility, **place)
        audit(owner, "source.add", f"{source.format.label} on {offer.machine}", source.pk, visibility=offer.visibility)
    settings = {"offered": offer.visibility, "applied": offer.visibility}
    return PushedSource.objects.create(owner=owner, alias=alias, source=source, **settings)


@transaction.atomic
def _update(pushed: PushedSource, source_id: int, offer: messages.Offer) -> None:
    source = Source.objects.select_for_update().get(pk=source_id)
    place = _place(pushed.alias, offer)
    if source.kind != offer.kind or Source.objects.filter(owner=pushed.owner, **place).exclude(pk=source.pk).exists():
        raise Conflict(f"Another of your sources is already pushed as this one from {offer.machine}.")
    if source.visibility != pushed.applied:
        pushed.ceiling = source.visibility
    visibility = min(offer.visibility, pushed.ceiling, key=NARROWEST_FIRST.index)
    if visibility != source.visibility:
        audit(pushed.owner, "source.change", source.format.label, source.pk, visibility=visibility)
        regroup_sessions.ask()
    name = source.name if offer.visibility == pushed.offered else _name(offer)
    Source.objects.filter(pk=source.pk).update(visibility=visibility, name=name, synced_at=timezone.now(), **place)
    pushed.offered = offer.visibility
    pushed.applied = visibility
    pushed.has_text |= offer.has_text
    pushed.save()
    _replace_problems(source, offer.problems if offer.has_text else [])


def _name(offer: messages.Offer) -> str:
    return offer.name if offer.has_text and offer.name else FORMATS[offer.kind].label


def _replace_problems(source: Source, problems: Sequence[messages.Problem]) -> None:
    stored = source.problems.values_list("pk", *messages.Problem.__struct_fields__)
    stale = {messages.Problem(*row): pk for pk, *row in stored}
    sent = dict.fromkeys(replace(problem, cause=safe_text(problem.cause)) for problem in problems)
    Problem.objects.filter(pk__in=[stale[problem] for problem in stale.keys() - sent]).delete()
    Problem.objects.bulk_create(Problem(source=source, **asdict(problem)) for problem in sent if problem not in stale)
