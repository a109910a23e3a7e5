"""The machines that push. Each is known by its own key, since two can have one host name."""

from dataclasses import dataclass
from itertools import count

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts.audit import audit
from apps.accounts.credentials import revoke_token
from apps.accounts.models import User
from apps.core.locks import lock
from apps.lib.errors import Invalid
from apps.push import messages
from apps.push.models import Machine, PushedSource
from apps.sources.models import Source


@dataclass(frozen=True, slots=True)
class Pusher:
    """Who a push is from."""

    owner: User
    key: str
    machine: Machine | None  # None until it has greeted.

    @property
    def sources(self) -> QuerySet[PushedSource]:
        """Those that it can reach: its own, and its owner's that no key has claimed yet."""
        reachable = Q(machine=None) | Q(machine__key__in=["", self.key])
        return PushedSource.objects.filter(reachable, owner=self.owner).select_related("source")


def manageable_machines(user: User) -> QuerySet[Machine]:
    machines = Machine.objects.all() if user.is_admin else user.machines.all()
    return machines.select_related("owner", "token")


def greet(pusher: Pusher, greeting: messages.Greeting) -> None:
    """Note that a machine was heard, and give it the sources that it pushed before machines had keys."""
    if not pusher.key:
        raise Invalid(messages.MACHINE_HEADER, "The machine must name its key.")
    with lock(f"push-{pusher.owner.pk}"), transaction.atomic():
        claimed = list(pusher.sources.filter(alias__in=greeting.sources).values_list("pk", flat=True))
        PushedSource.objects.filter(pk__in=claimed, machine__key="").update(machine=None)
        pusher.owner.machines.filter(key="", pushed_sources=None).delete()
        machine = machine_for(pusher.owner, pusher.key, greeting)
        PushedSource.objects.filter(pk__in=claimed, machine=None).update(machine=machine)
        sources = Source.objects.filter(pk__in=machine.pushed_sources.values("source"))
        sources.exclude(machine=machine.name).update(machine=machine.name)


def machine_for(owner: User, key: str, greeting: messages.Greeting) -> Machine:
    """Find or add a machine, and bring its name and version up to date. The caller holds the owner's push lock."""
    wanted = greeting.name.strip()
    if not wanted or not wanted.isprintable():
        raise Invalid("name", "The machine needs a name, on one line.")
    machine = owner.machines.filter(key=key).first() or Machine(owner=owner, key=key)
    taken = set(owner.machines.exclude(key=key).values_list("name", flat=True))
    numbered = (f"{wanted[:190]} ({number})" for number in count(2))
    machine.name = next(name for name in numbered if name not in taken) if wanted in taken else wanted
    machine.version = greeting.version
    machine.withdrawals = max(machine.withdrawals, greeting.withdrawals)
    machine.heard_at = timezone.now()
    machine.save()
    return machine


@transaction.atomic
def revoke_machine(machine: Machine, *, by: User) -> None:
    """Refuse its pushes until it joins again."""
    if machine.token:
        revoke_token(machine.token, by=by)
    if Machine.objects.filter(pk=machine.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit(by, "machine.revoke", f"{machine} of {machine.owner}")


def leave(pusher: Pusher) -> None:
    if pusher.machine and pusher.machine.token:
        revoke_token(pusher.machine.token, by=pusher.owner)
        audit(pusher.owner, "machine.leave", pusher.machine)
