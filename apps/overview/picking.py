"""Picking the sessions of a week that are most worth reading."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.db.models import Case, F, OuterRef, Subquery, Value, When
from django.urls import reverse

from apps.findings.models import BEGAN
from apps.outcomes.models import Outcome
from apps.overview.movement import Movement, WeekFinding
from apps.overview.reasons import Reason, Rule, finding_in_words, is_ordinary, rules_for, weight_of
from apps.overview.week import Week
from apps.sessions.models import Session, SessionQuerySet

PICKS = 5
MOST_REASONS = 3
CANDIDATES = 40  # By their figures, and as many by their findings.
MOST_FINDINGS = 100
LATEST_OCCURRENCES = 2_000  # Of the findings of each weight, so that common failures cannot crowd out a secret.


@dataclass(frozen=True, slots=True)
class Pick:
    session: Session
    reasons: list[Reason]  # The weightiest first.


def sessions_to_read(week: Week, findings: Sequence[WeekFinding]) -> list[Pick]:
    """Pick up to five. A session with no reason is never one of them."""
    sessions = week.sessions()
    rules = rules_for(sessions)
    by_id = {each.tally.finding.pk: each for each in findings[:MOST_FINDINGS]}
    ids = {*_likeliest_by_rules(sessions, rules), *_likeliest_by_findings(week, by_id)}
    flags = {f"is_{rule.topic}": Case(When(rule.condition, True), default=False) for rule in rules}
    found = _finding_reasons(week, by_id, ids)
    corrections = Subquery(Outcome.objects.filter(session=OuterRef("pk")).values("corrections"))
    flagged = sessions.filter(pk__in=ids).annotate(corrections=corrections, **flags)
    candidates = []
    for session in flagged.order_by("-active_at", "-pk"):
        reasons = found[session.pk]
        for rule in rules:
            if getattr(session, f"is_{rule.topic}"):
                reasons.append(Reason(rule.topic, rule.weight, rule.wording(session)))
        reasons.sort(key=lambda reason: -reason.weight)
        if reasons:
            candidates.append(Pick(session, reasons[:MOST_REASONS]))
    return _varied(candidates)


def _likeliest_by_rules(sessions: SessionQuerySet, rules: Sequence[Rule]) -> list[int]:
    weights = [Case(When(rule.condition, Value(float(rule.weight))), default=0.0) for rule in rules]
    scored = sessions.alias(score=sum(weights, Value(0.0))).filter(score__gt=0)
    costliest = F("total_cost_microdollars").desc(nulls_last=True)
    return list(scored.order_by("-score", costliest, "-pk").values_list("pk", flat=True)[:CANDIDATES])


def _likeliest_by_findings(week: Week, findings: dict[int, WeekFinding]) -> list[int]:
    """Return the latest session of each of the weightiest findings, and then other sessions that have them."""
    by_weight = defaultdict(list)
    for finding_id, finding in findings.items():
        by_weight[weight_of(finding, was_refused=False, is_back=finding.movement == Movement.BACK)].append(finding_id)
    latest: dict[tuple[int, bool], list[int]] = defaultdict(list)
    for finding_ids in by_weight.values():
        occurrences = week.occurrences().filter(finding__in=finding_ids).order_by("-at", "-top_id")
        rows = occurrences.values_list("finding", "was_refused", "top_id")[:LATEST_OCCURRENCES]
        for finding_id, was_refused, top_id in dict.fromkeys(rows):
            latest[finding_id, was_refused].append(top_id)
    scores: dict[int, float] = defaultdict(float)
    for (finding_id, was_refused), top_ids in latest.items():
        finding = findings[finding_id]
        weight = weight_of(finding, was_refused=was_refused, is_back=finding.movement == Movement.BACK)
        for place, top_id in enumerate(top_ids[:PICKS]):
            scores[top_id] += weight / 2**place
    return sorted(scores, key=lambda top_id: (-scores[top_id], -top_id))[:CANDIDATES]


def _finding_reasons(week: Week, findings: dict[int, WeekFinding], ids: set[int]) -> dict[int, list[Reason]]:
    """Give each session a reason for each of its findings, but of the ordinary ones only for the most important."""
    occurrences = week.occurrences().filter(finding__in=findings, top_id__in=ids)
    occurrences = occurrences.annotate(step_key=F("step__key"), began=BEGAN)
    firsts: dict[int, dict[int, Any]] = defaultdict(dict)
    for occurrence in occurrences.order_by("was_refused", "at", "step_id", "pk"):  # A call that ran tells more.
        firsts[occurrence.finding_id].setdefault(occurrence.top_id, occurrence)
    reasons = defaultdict(list)
    with_ordinary = set()
    for finding_id, finding in findings.items():
        for top_id, occurrence in firsts[finding_id].items():
            is_back = finding.tally.finding.comes_back_at(occurrence.began)
            if is_ordinary(finding) and not is_back:
                if top_id in with_ordinary:
                    continue
                with_ordinary.add(top_id)
            reasons[top_id].append(_reason(finding, occurrence, is_back=is_back))
    return reasons


def _reason(finding: WeekFinding, occurrence: Any, *, is_back: bool) -> Reason:
    """Word a finding as it was at one occurrence, which has its `step_key`."""
    page = reverse("sessions:transcript", args=[occurrence.session_id])
    return Reason(
        topic=f"finding {occurrence.finding_id}",
        weight=weight_of(finding, was_refused=occurrence.was_refused, is_back=is_back),
        text=finding_in_words(finding, occurrence.title, was_refused=occurrence.was_refused, is_back=is_back),
        url=f"{page}?{urlencode({'step': occurrence.step_key})}",
    )


def _varied(candidates: list[Pick]) -> list[Pick]:
    """Take the weightiest in turn. A reason counts half each time it has been given, so that the five differ."""
    given: Counter[str] = Counter()

    def worth(pick: Pick) -> float:
        return sum(reason.weight * 0.5 ** given[reason.topic] for reason in pick.reasons)

    picks: list[Pick] = []
    while candidates and len(picks) < PICKS:
        best = max(candidates, key=worth)
        candidates.remove(best)
        picks.append(best)
        given.update(reason.topic for reason in best.reasons)
    return picks
