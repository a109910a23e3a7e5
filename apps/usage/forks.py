"""Which session a fork was copied from, and the other way round. They are known by the requests that they share."""

from dataclasses import dataclass

from apps.sessions.ids import NUMBER_BITS
from apps.sessions.models import Session, SessionQuerySet
from apps.stores.records import FORKED_FROM
from apps.usage.models import Request, RequestQuerySet

MAX_FORKS = 5


@dataclass(frozen=True, slots=True)
class Kin:
    origin: Session | None
    parted_at: str | None  # The key of the last step that it has from its origin.
    forks: list[Session]


def kin_of(session: Session) -> Kin | None:
    """Find a session's origin and forks. None, with no query, for the many that neither are nor have a fork."""
    named = session.facts.get(FORKED_FROM)
    if not session.shares_history and not named:
        return None
    requests = Request.objects.of(session.pk).filter(secondhand=False)
    last_copy = requests.filter(inherited=True).reverse().values("key")[:1]
    owners = _holders(session, Request.objects.filter(key__in=last_copy, inherited=False))
    origin = owners.first()
    if named:
        origin = _others(session).filter(native_id=str(named), replaced=False).first() or origin
    last_step = session.steps.filter(inherited=True).values_list("key", flat=True).last()
    own_keys = requests.filter(inherited=False).values("key")
    copies = Request.objects.filter(inherited=True, secondhand=False, key__in=own_keys)
    return Kin(
        origin=None if origin == session.parent else origin,
        parted_at=last_step if origin and origin.steps.filter(key=last_step).exists() else None,
        forks=list(_holders(session, copies).exclude(parent=session)[:MAX_FORKS]),
    )


def _others(session: Session) -> SessionQuerySet:
    return Session.objects.beside(session).order_by("started_at", "pk")


def _holders(session: Session, requests: RequestQuerySet) -> SessionQuerySet:
    return _others(session).filter(pk__in={pk >> NUMBER_BITS for pk in requests.values_list("pk", flat=True)})
