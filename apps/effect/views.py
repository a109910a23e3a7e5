from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest
from apps.configs.models import Revision
from apps.configs.views import page_context
from apps.effect.changes import Drift
from apps.effect.comparing import MIN_SESSIONS, Comparison, Estimate, Unit
from apps.effect.report import Effect, effect_of
from apps.effect.resampling import LEVEL
from apps.effect.sampling import PER_SIDE, queue_sample
from apps.effect.sides import REMOVALS, Period, earlier_with_enough, effect_url, has_unknown_start, visible_revision
from apps.effect.wording import OUTCOMES, answer, figure
from apps.lib.errors import Conflict
from apps.sessions.filters import whole_number

SORTS = {Unit.SHARE: "-failed", Unit.MICRODOLLARS: "-cost", Unit.MS: "-active", Unit.SCORE: "-recent"}


@require_safe
def effect(request: SignedInRequest, entry_id: int) -> HttpResponse:
    revision = _asked(request, entry_id, request.GET)
    found = effect_of(revision, request.user)
    context = {
        "effect": found,
        "revision": revision,
        "revisions": revision.entry.revisions.exclude(action__in=REMOVALS).defer("fields_json").order_by("-number"),
        "answer": answer(found),
        "has_scores": any(each.measure.unit == Unit.SCORE for each in found.comparisons),
        "level": LEVEL,
        "confidence": 1 - LEVEL,
        "min_sessions": MIN_SESSIONS,
        "per_side": PER_SIDE,
    }
    if min(found.before_count, found.after_count) < MIN_SESSIONS:
        context["telling"] = earlier_with_enough(revision, request.user, MIN_SESSIONS)
    if found.before:
        context["measures"] = [_row(found, found.before, each) for each in found.comparisons]
        context["start_is_unknown"] = has_unknown_start(found.before.revision)
        context["drifts"] = [_drift_row(found, found.before, drift) for drift in found.drifts]
    return render(request, "effect/page.html", page_context(request, revision.entry, "effect") | context)


@require_POST
def queue(request: SignedInRequest, entry_id: int) -> HttpResponse:
    revision = _asked(request, entry_id, request.POST)
    try:
        return redirect(queue_sample(revision, by=request.user))
    except Conflict as error:
        messages.warning(request, str(error))
        return redirect(effect_url(revision))


def _asked(request: SignedInRequest, entry_id: int, given: QueryDict) -> Revision:
    number = given.get("revision")
    return visible_revision(request.user, entry_id, whole_number("revision", number) if number else None)


def _row(found: Effect, before: Period, comparison: Comparison) -> dict[str, Any]:
    measure = comparison.measure
    sides = [(before, comparison.before), (found.after, comparison.after)]
    highest = max(estimate.high or estimate.value or 0 for _, estimate in sides)
    top = 1 if measure.unit == Unit.SCORE else highest
    row: dict[str, Any] = {"measure": measure, "sides": [], "outcome": OUTCOMES[comparison.outcome], "tone": ""}
    for period, estimate in sides:
        interval = f"{figure(estimate.low, measure.unit)} to {figure(estimate.high, measure.unit)}"
        side = {
            "n": estimate.n,
            "url": period.url(measured=measure.key, sort=SORTS[measure.unit]),
            "value": figure(estimate.value, measure.unit, found.cost_is_estimate),
            "range": "" if estimate.low is None else interval,
            "x": _across(estimate, top or 1),
        }
        row["sides"].append(side)
    if comparison.is_change:
        row["tone"] = "good" if comparison.is_better else "bad"
    return row


def _across(estimate: Estimate, top: float) -> dict[str, str]:
    """Place an estimate and its interval, in percent of an axis that starts at zero."""
    points = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    return {name: f"{100 * value / top:.1f}%" for name, value in points.items() if value is not None}


def _drift_row(found: Effect, before: Period, drift: Drift) -> dict[str, Any]:
    narrowing = {drift.facet: drift.name}
    sides = [
        {"count": drift.before, "total": found.before_count, "url": before.url(**narrowing)},
        {"count": drift.after, "total": found.after_count, "url": found.after.url(**narrowing)},
    ]
    return {"drift": drift, "sides": sides}
