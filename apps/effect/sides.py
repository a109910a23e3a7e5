"""The sessions that started under a revision."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from urllib.parse import urlencode

from django.db.models import Count, Min, Q
from django.urls import reverse

from apps.accounts.models import User
from apps.configfiles.schema import ConfigKind
from apps.configs.listing import visible_entries
from apps.configs.models import Action, Entry, Revision
from apps.configs.uses import sessions_using
from apps.lib.errors import Invalid, NotFound
from apps.sessions.filters import Filter, whole_number
from apps.sessions.models import SessionQuerySet

REVISIONS_LOOKED_BACK = 8
REMOVALS = (Action.DELETE, Action.REMOVED_ON_DISK)


@dataclass(frozen=True, slots=True)
class Period:
    revision: Revision
    until: datetime | None  # None: it is still in force.
    sessions: SessionQuerySet

    @property
    def since(self) -> datetime:
        """When its revision took effect, or the start of its first session if that is earlier."""
        known = self.revision.effective_at
        first = self.sessions.aggregate(at=Min("started_at"))["at"]
        return min(first or known, known)

    def query(self, **more: str) -> str:
        """Selects these sessions in the list and in the API."""
        value = f"{self.revision.entry_id}.{self.revision.number}"
        return urlencode({"config_revision": value, "include_subagents": "true", **more})

    def url(self, **more: str) -> str:
        return f"{reverse('sessions:list')}?{self.query(**more)}"


def visible_revision(user: User, entry_id: int, number: int | None) -> Revision:
    """Find a config's revision, by default the latest. A removal is not one: no session runs under it."""
    entry = visible_entries(user).filter(pk=entry_id).first()
    if not entry:
        raise NotFound("There is no such config.")
    revisions = entry.revisions.exclude(action__in=REMOVALS).order_by("number")
    if number is not None:
        revisions = revisions.filter(number=number)
    revision = revisions.last()
    if not revision:
        raise NotFound(f"This {entry.noun} has no such revision, or that revision removed it.")
    return revision


def revision_before(revision: Revision) -> Revision | None:
    earlier = revision.entry.revisions.filter(number__lt=revision.number)
    return earlier.exclude(action__in=REMOVALS).order_by("number").last()


def effect_url(revision: Revision) -> str:
    return f"{reverse('effect:effect', args=[revision.entry_id])}?revision={revision.number}"


def has_unknown_start(revision: Revision) -> bool:
    """Whether it was first seen in a file that holds other things too, whose time therefore says nothing about it."""
    entry = revision.entry
    shares_its_file = entry.address != entry.path or entry.kind == ConfigKind.SETTINGS
    return revision.action == Action.FOUND and shares_its_file


def period_of(revision: Revision, user: User) -> Period:
    following = revision.entry.revisions.filter(number=revision.number + 1).first()
    until = following.effective_at if following else None
    return Period(revision, until, _users_of(revision.entry, user).filter(_started_in(revision, until)))


def earlier_with_enough(revision: Revision, user: User, sessions: int) -> Revision | None:
    """The latest of the few revisions before this one that has so many sessions on each side."""
    revisions = revision.entry.revisions
    earlier = revisions.filter(number__lt=revision.number).exclude(action__in=REMOVALS)
    recent = list(earlier.order_by("-number")[:REVISIONS_LOOKED_BACK])
    ends = dict(revisions.filter(number__in=[each.number + 1 for each in recent]).values_list("number", "effective_at"))
    sums = {f"under_{each.number}": Count("pk", filter=_started_in(each, ends.get(each.number + 1))) for each in recent}
    counts = _users_of(revision.entry, user).aggregate(**sums)
    for new, old in pairwise(recent):
        if min(counts[f"under_{new.number}"], counts[f"under_{old.number}"]) >= sessions:
            return new
    return None


def _started_in(revision: Revision, until: datetime | None) -> Q:
    started = Q(started_at__isnull=False)
    if not has_unknown_start(revision):
        started &= Q(started_at__gte=revision.effective_at)
    if until:
        started &= Q(started_at__lt=until)
    return started


def _users_of(entry: Entry, user: User) -> SessionQuerySet:
    """Select the sessions that used a config. A parent stands for its subagents, whose cost it includes."""
    sessions = sessions_using(entry, user)
    return sessions.filter(Q(parent=None) | ~Q(parent__in=sessions.values("pk")))


def _revision_named(value: str, user: User) -> Revision | None:
    entry_id, dot, number = value.partition(".")
    if not dot:
        raise Invalid("config_revision", "Give a config's id and a revision's number, as in 12.3.")
    try:
        return visible_revision(
            user, whole_number("config_revision", entry_id), whole_number("config_revision", number)
        )
    except NotFound:
        return None


def _started_under(value: str, user: User) -> Q:
    revision = _revision_named(value, user)
    return Q(pk__in=period_of(revision, user).sessions.values("pk") if revision else [])


def _in_words(value: str, user: User) -> str:
    revision = _revision_named(value, user)
    return f"{revision.entry.name}, revision {revision.number}" if revision else "not found"


REVISION_FILTER = Filter(
    "config_revision",
    "Config",
    "A config's id and a revision's number, as in `12.3`: it used that config, and started under that revision.",
    _started_under,
    wording=_in_words,
)
