"""What else changed between two periods, and the changes to flag on the usage chart."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.db.models import F, Max, Min, QuerySet

from apps.accounts.models import User
from apps.configfiles.schema import ConfigKind
from apps.configs.models import Action, Entry, Revision
from apps.configs.scopes import folder_of, overlap, reach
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
    """List the models, people and projects whose share of the sessions differs notably between the sides."""
    earlier, earlier_total = _count_facets(before)
    later, later_total = _count_facets(after)
    if not (earlier_total and later_total):
        return []
    found = []
    for facet in FACETS:
        for name in sorted(earlier[facet] | later[facet]):
            drift = Drift(facet, name, earlier[facet][name], later[facet][name])
            gap = abs(drift.before * later_total - drift.after * earlier_total) / (earlier_total * later_total)
            least = NOTABLE if drift.before and drift.after else NOTABLE_ALONE
            if gap >= least:
                found.append(drift)
    return found


def other_revisions(before: Period, after: Period, user: User) -> list[Revision]:
    """List changes to other configs that these sessions could load, between the first one's start and the last's."""
    first = before.sessions.aggregate(at=Min("started_at"))["at"]
    last = after.sessions.aggregate(at=Max("started_at"))["at"]
    if not (first and last):
        return []
    entry = after.revision.entry
    made = _changes().filter(entry__in=Entry.objects.visible_to(user), effective_at__gt=first, effective_at__lte=last)
    return [revision for revision in made.exclude(entry=entry) if overlap(entry, revision.entry)]


def changes_in(scope: Scope) -> list[Revision]:
    """List the config changes in a scope's days, oldest first, without those of another project or agent."""
    entries = Entry.objects.visible_to(scope.user) if scope.user else Entry.objects.all()
    made = _changes().filter(entry__in=entries, entry__source__in=scope.sources)
    start, end = (quarter * QUARTER_MS for quarter in scope.quarters)
    if scope.first:
        made = made.filter(effective_at__gte=from_ms(start))
    if scope.last:
        made = made.filter(effective_at__lt=from_ms(end))
    return [revision for revision in made if _concerns(revision, scope)]


def _changes() -> QuerySet[Revision]:
    """Select the revisions that are changes. A file that was there when its source was added is not one."""
    revisions = Revision.objects.exclude(action=Action.FOUND, effective_at__lte=F("entry__source__created_at"))
    revisions = revisions.select_related("entry__source", "author").defer("fields_json", "entry__fields_json")
    return revisions.order_by("effective_at", "pk")


def _concerns(revision: Revision, scope: Scope) -> bool:
    entry = revision.entry
    folder = folder_of(entry)
    if folder and scope.project not in (None, PurePosixPath(folder).name) and not _is_loaded_in(scope, entry):
        return False
    return entry.kind != ConfigKind.AGENT or scope.agent in (None, entry.name, revision.name)


def _is_loaded_in(scope: Scope, entry: Entry) -> bool:
    return scope.sessions().filter(reach(entry)).exists()


def _count_facets(period: Period) -> tuple[dict[str, Counter[str]], int]:
    """Count the sessions of each model, person and project, and all of them."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    rows = period.sessions.values_list("model_names", "source__owner__username", "project")
    for models, person, project in rows:
        for facet, names in zip(FACETS, [set(models), [person], [project]], strict=True):
            counts[facet].update(filter(None, names))
    return counts, len(rows)
