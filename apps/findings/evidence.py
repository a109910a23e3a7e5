"""A finding's occurrences with their steps, and the few that tell most."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from django.db.models import F, QuerySet

from apps.findings.models import Occurrence
from apps.lib.shell.labels import JOINER
from apps.sessions.links import session_url
from apps.sessions.models import Step

TELLING = 4
CANDIDATES = 40  # Of the latest, and again of those with a recovery.

# A detail may go on, after what was done, with its error or with a person's words.
_PARTS = re.compile(r"(?P<what>.+?)(?: → (?P<cause>.+)|: “(?P<said>.+)”)")


@dataclass(frozen=True, slots=True)
class Evidence:
    occurrence: Occurrence
    step: Step
    recovery: Step | None

    @property
    def url(self) -> str:
        return _url_of(self.step)

    @property
    def recovery_url(self) -> str:
        return _url_of(self.recovery) if self.recovery else ""

    @property
    def detail(self) -> str:
        return self.occurrence.detail or self.step.summary

    @property
    def what(self) -> str:
        return self._part("what") or self.detail

    @property
    def cause(self) -> str:
        """The line of the output that says why it failed."""
        if self.occurrence.was_refused or self.step.cause in self.what:
            return self._part("cause")
        return self._part("cause") or self.step.cause

    @property
    def said(self) -> str:
        """What the person said in refusing it."""
        return self._part("said")

    @property
    def worked(self) -> str:
        """What worked afterwards. The first line of a script says little, so what the rest ran follows it."""
        if not self.recovery:
            return ""
        first_line = self.recovery.summary or self.recovery.tool_label
        others = [name for name in self.recovery.command.split(JOINER) if name.partition(" ")[0] not in first_line]
        return f"{first_line} … {', '.join(others)}" if others else first_line

    @property
    def is_same_again(self) -> bool:
        """Whether what worked afterwards is the very same call."""
        return self.recovery is not None and self.recovery.summary == self.step.summary

    @property
    def person(self) -> str | None:
        owner = self.occurrence.session.source.owner
        return owner.username if owner else None

    def _part(self, name: str) -> str:
        parts = _PARTS.fullmatch(self.detail)
        return (parts[name] or "") if parts else ""


def with_sessions(occurrences: QuerySet[Occurrence]) -> QuerySet[Occurrence]:
    return occurrences.select_related("session__source__owner")


def described(occurrences: Sequence[Occurrence]) -> list[Evidence]:
    """Add the steps. An occurrence whose step has just been removed is left out."""
    ids = [pk for each in occurrences for pk in (each.step_id, each.recovery_step_id) if pk]
    steps = Step.objects.defer("spans").in_bulk(ids)
    present = [each for each in occurrences if each.step_id in steps]
    return [Evidence(each, steps[each.step_id], steps.get(each.recovery_step_id)) for each in present]


def telling(occurrences: QuerySet[Occurrence]) -> list[Evidence]:
    """Pick the latest, then the costliest that were recovered from, from as many people and sessions as can be."""
    latest = list(occurrences.order_by("-at", "-pk").values_list("pk", flat=True)[:CANDIDATES])
    recovered = occurrences.exclude(recovery_step_id=None).order_by(F("lost_ms").desc(nulls_last=True), "-at", "-pk")
    ids = dict.fromkeys([*latest[:1], *recovered.values_list("pk", flat=True)[:CANDIDATES], *latest])
    found = with_sessions(Occurrence.objects.all()).in_bulk(list(ids))
    waiting = [found[pk] for pk in ids if pk in found]
    chosen: list[Occurrence] = []
    while waiting and len(chosen) < TELLING:
        people = {each.session.source.owner_id for each in chosen}
        best = next((each for each in waiting if each.session.source.owner_id not in people), waiting[0])
        chosen.append(best)
        waiting = [each for each in waiting if each.top_id != best.top_id]
    return described(sorted(chosen, key=lambda each: each.at, reverse=True))


def _url_of(step: Step) -> str:
    return f"{session_url(step.session_id)}?{urlencode({'step': step.key})}"
