"""A machine's pushed sources. Every look-up is by owner and machine, so nobody can reach another's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from msgspec.structs import asdict, replace

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.locks import lock
from apps.ingest.identities import NONE
from apps.lib.errors import Conflict, NotFound
from apps.lib.paths import normal
from apps.lib.text import safe_text
from apps.projects.choices import WHEREABOUTS_COLUMNS, Choices, Whereabouts, whereabouts_of
from apps.projects.models import Choice
from apps.projects.own_projects import own_projects
from apps.push import messages
from apps.push.models import Machine, PushedConfig, PushedSession, PushedSource
from apps.push.server.checks import check_offer
from apps.push.server.machines import Pusher
from apps.push.totals import bare_id
from apps.repositories.models import Repository
from apps.sessions.models import COUNTED, NOBODY, Session
from apps.sources.managing import sharing_changed
from apps.sources.models import Problem, Source, Visibility
from apps.sources.sharing import narrowest
from apps.stores.registry import FORMATS, PROJECT


def overview(pusher: Pusher) -> messages.Overview:
    remotes = set(Session.objects.shared().values_list("remote", flat=True).distinct())
    remotes.update(Repository.objects.filter(source__visibility=Visibility.TEAM).values_list("remote", flat=True))
    shared_whole = pusher.sources.filter(was_shared_whole=True).exclude(offered=Visibility.PRIVATE)
    return messages.Overview(
        person=pusher.owner.username,
        sources=set(pusher.sources.values_list("alias", flat=True)),
        shared_whole=set(shared_whole.values_list("alias", flat=True)),
        repositories=set(map(messages.remote_digest, remotes - {""})),
        elsewhere=set(filter(None, shared_elsewhere(pusher).values_list("identity", flat=True))),
        withdrawals=pusher.machine.withdrawals if pusher.machine else 0,
    )


def shared_elsewhere(pusher: Pusher) -> QuerySet[Session]:
    """Select the sessions that this person's other machines share, and that can be known again."""
    others = PushedSource.objects.filter(owner=pusher.owner).exclude(machine__key=pusher.key)
    sessions = Session.objects.filter(source__in=others.values("source"), parent=None)
    return sessions.filter(visibility__in=COUNTED).exclude(identity=NONE)


def holdings(pusher: Pusher, alias: str) -> messages.Holdings:
    pushed = pusher.sources.filter(alias=alias).first()
    if not pushed or not pushed.source:
        return messages.Holdings(purged=bool(pushed))
    source = pushed.source
    receipts = PushedSession.objects.filter(source=source)
    purged = receipts.filter(session=None, native_id__in=source.tombstones.filter(expired_at=None).values("native_id"))
    sessions = source.sessions.only("source", "parent", "offered", "visibility", *WHEREABOUTS_COLUMNS).in_bulk()
    configs = PushedConfig.objects.filter(entry__source=source).values_list("alias", "mark", "revision")
    return messages.Holdings(
        offered=pushed.offered,
        ceiling=_ceiling(pushed, source),
        sessions={
            session_alias: _held(source, mark, sessions.get(pk))
            for session_alias, mark, pk in receipts.values_list("alias", "mark", "session")
        },
        purged_sessions=set(purged.values_list("alias", flat=True)),
        configs={entry: (mark, revision) for entry, mark, revision in configs},
    )


def _held(source: Source, mark: str, session: Session | None) -> messages.Held:
    if not session:
        return messages.Held(mark, Visibility.PRIVATE)
    where = whereabouts_of(session, source.path) if session.has_text and not session.parent_id else None
    return messages.Held(mark, session.offered, where, is_narrowed=session.visibility not in (session.offered, NOBODY))


@contextmanager
def receiving(pusher: Pusher, alias: str) -> Iterator[tuple[PushedSource, Source]]:
    """Hold a source's sync lock, and yield it as it is once the lock is ours."""
    with lock(f"sync-{pushed_source(pusher, alias)[1].pk}"):
        yield pushed_source(pusher, alias)


def pushed_source(pusher: Pusher, alias: str) -> tuple[PushedSource, Source]:
    pushed = pusher.sources.filter(alias=alias).first()
    if not pushed or not pushed.source:
        raise NotFound("The server has no such source of yours. It may just have been purged.")
    return pushed, pushed.source


def take_offer(pusher: Pusher, alias: str, offer: messages.Offer) -> None:
    check_offer(offer)
    if not pusher.machine:
        raise Conflict("The server does not know this machine yet. Push again.")
    with lock(f"push-{pusher.owner.pk}"):
        if not PushedSource.objects.filter(owner=pusher.owner, alias=alias).exists():
            _register(pusher.machine, alias, offer)
        with receiving(pusher, alias) as (pushed, source):
            _update(pushed, source.pk, pusher.machine, offer)


def _place(machine: Machine, alias: str, offer: messages.Offer) -> dict[str, str]:
    """Return a source's machine, kind and path, which no other source of its owner may have."""
    path = offer.path if offer.has_text else bare_id(alias)
    place = {"machine": machine.name, "kind": offer.kind, "path": path}
    own = PushedSource.objects.filter(owner=machine.owner, alias=alias, source__isnull=False).values("source")
    if Source.objects.filter(owner=machine.owner, **place).exclude(pk__in=own).exists():
        raise Conflict(f"Another of your sources is already pushed as this one from {machine}.")
    return place


@transaction.atomic
def _register(machine: Machine, alias: str, offer: messages.Offer) -> None:
    owner = machine.owner
    place = _place(machine, alias, offer)
    ceiling = _choice_for_folder(owner, offer.path) if offer.kind == PROJECT else Visibility.TEAM
    visibility = narrowest(offer.visibility, ceiling)
    source = Source.objects.create(owner=owner, name=_name(offer), visibility=visibility, **place)
    audit(owner, "source.add", f"{source.format.label} on {machine}", source.pk, visibility=visibility)
    settings = {"offered": offer.visibility, "applied": visibility, "ceiling": ceiling}
    PushedSource.objects.create(owner=owner, machine=machine, alias=alias, source=source, **settings)


def _choice_for_folder(owner: User, path: str) -> str:
    """Return what someone has chosen on the server for the project in this folder."""
    where = Whereabouts(normal(path), normal(path))
    choices = Choices(Choice.objects.filter(owner=owner))
    projects = [each for each in own_projects(Session.objects.filter(source__owner=owner)) if each.is_at(where)]
    chosen = [project.visibility(choices, Visibility.TEAM) for project in projects]
    return narrowest(choices.visibility(where, Visibility.TEAM), *chosen)


@transaction.atomic
def _update(pushed: PushedSource, source_id: int, machine: Machine, offer: messages.Offer) -> None:
    source = Source.objects.select_for_update().get(pk=source_id)
    if source.kind != offer.kind:
        raise Conflict("This source was pushed as a store of another kind.")
    pushed.ceiling = _ceiling(pushed, source)
    visibility = narrowest(offer.visibility, pushed.ceiling)
    name = source.name if offer.visibility == pushed.offered else _name(offer)
    place = _place(machine, pushed.alias, offer)
    Source.objects.filter(pk=source.pk).update(visibility=visibility, name=name, synced_at=timezone.now(), **place)
    if visibility != source.visibility:
        audit(pushed.owner, "source.change", source.format.label, source.pk, visibility=visibility)
        sharing_changed.send(None, source=source)
    pushed.offered = offer.visibility
    pushed.applied = visibility
    pushed.was_shared_whole = False
    pushed.save()
    _replace_problems(source, offer.problems if offer.has_text else [])


def _ceiling(pushed: PushedSource, source: Source) -> str:
    """Return the owner's choice on the server. If it is not as the last push left it, they have just made one."""
    return pushed.ceiling if source.visibility == pushed.applied else source.visibility


def _name(offer: messages.Offer) -> str:
    return offer.name if offer.has_text and offer.name else FORMATS[offer.kind].label


def _replace_problems(source: Source, problems: Sequence[messages.Problem]) -> None:
    stored = source.problems.values_list("pk", *messages.Problem.__struct_fields__)
    stale = {messages.Problem(*row): pk for pk, *row in stored}
    sent = dict.fromkeys(replace(problem, cause=safe_text(problem.cause)) for problem in problems)
    Problem.objects.filter(pk__in=[stale[problem] for problem in stale.keys() - sent]).delete()
    Problem.objects.bulk_create(Problem(source=source, **asdict(problem)) for problem in sent if problem not in stale)
