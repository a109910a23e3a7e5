"""What else changed between two periods, and the changes to flag on the usage chart."""

from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.db.models import F, Max, Min, QuerySet

from apps.accounts.models import User
from apps.configfiles.schema import Kind
from apps.configs.models import Action, Entry, Revision
from apps.configs.scopes import folder_of, overlap
from apps.core.times import from_ms
from apps.effect.sides import Period
from apps.usage.models import QUARTER_MS
from apps.usage.scope import Scope

NOTABLE = 0.2  # A difference between the sides' shares of sessions.
NOTABLE_ALONE = 0.1  # For what one side lacks altogether.
FACETS = ("model", "person", "project")  # Each is also a filter of the session list.


@dataclass(frozen=True, slots=True)
class Drift:
    """In how many sessions of each side a model, person or project appears."""

    facet: str
    name: str
    before: int
    after: int


def drifts(before: Period, after: Period) -> list[Drift]:
    (earlier, earlier_total), (later, later_total) = _mix(before), _mix(after)
    if not (earlier_total and later_total):
        return []
    found = []
    for key in sorted(earlier | later, key=lambda key: (FACETS.index(key[0]), key[1])):
        gap = abs(earlier[key] * later_total - later[key] * earlier_total) / (earlier_total * later_total)
        if gap >= (NOTABLE if earlier[key] and later[key] else NOTABLE_ALONE):
            found.append(Drift(*key, earlier[key], later[key]))
    return found


def other_revisions(before: Period, after: Period, user: User) -> list[Revision]:
    """Of configs that these sessions could load too, made between the start of the first and of the last."""
    first = before.sessions.aggregate(at=Min("started_at"))["at"]
    last = after.sessions.aggregate(at=Max("started_at"))["at"]
    if not (first and last):
        return []
    entry = after.revision.entry
    made = _changes().filter(entry__in=Entry.objects.visible_to(user), effective_at__gt=first, effective_at__lte=last)
    return [revision for revision in made.exclude(entry=entry) if overlap(entry, revision.entry)]


def changes_in(scope: Scope) -> list[Revision]:
    """Oldest first. Left out are the configs of another project or agent than the scope is narrowed to."""
    made = _changes().filter(entry__source__in=scope.readable)
    start, end = (quarter * QUARTER_MS for quarter in scope.quarters)
    if scope.first:
        made = made.filter(effective_at__gte=from_ms(start))
    if scope.last:
        made = made.filter(effective_at__lt=from_ms(end))
    return [revision for revision in made if _concerns(revision, scope)]


def _changes() -> QuerySet[Revision]:
    """A file that was there when its source was added is not a change."""
    revisions = Revision.objects.exclude(action=Action.FOUND, effective_at__lte=F("entry__source__created_at"))
    revisions = revisions.select_related("entry__source", "author").defer("fields_json", "entry__fields_json")
    return revisions.order_by("effective_at", "pk")


def _concerns(revision: Revision, scope: Scope) -> bool:
    entry = revision.entry
    if (folder := folder_of(entry)) and scope.project not in (None, PurePosixPath(folder).name):
        return False
    return entry.kind != Kind.AGENT or scope.agent in (None, entry.name, revision.name)


def _mix(period: Period) -> tuple[Counter[tuple[str, str]], int]:
    counts: Counter[tuple[str, str]] = Counter()
    rows = period.sessions.values_list("model_names", "source__owner__username", "project")
    for models, person, project in rows:
        named = {*(("model", model) for model in models), ("person", person), ("project", project)}
        counts.update((facet, name) for facet, name in named if name)
    return counts, len(rows)
