from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest
from apps.configs.models import Revision
from apps.configs.views import page_context
from apps.effect.comparing import MIN_SESSIONS, Comparison, Estimate, Unit
from apps.effect.report import Effect, effect_of
from apps.effect.resampling import LEVEL
from apps.effect.sampling import PER_SIDE, queue_sample
from apps.effect.sides import (
    REMOVALS,
    Period,
    earlier_with_enough,
    effect_url,
    has_unknown_start,
    visible_revision,
)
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
        context["drifts"] = _drifts(found, found.before)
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
    measure, estimates = comparison.measure, (comparison.before, comparison.after)
    top = 1 if measure.unit == Unit.SCORE else max(each.high or each.value or 0 for each in estimates)
    sides = [
        {
            "n": each.n,
            "url": period.url(measured=measure.key, sort=SORTS[measure.unit]),
            "value": figure(each.value, measure.unit, found.cost_is_estimate),
            "range": "" if each.low is None else " to ".join(figure(e, measure.unit) for e in (each.low, each.high)),
            "x": _across(each, top or 1),
        }
        for period, each in zip((before, found.after), estimates, strict=True)
    ]
    tone = ("good" if comparison.is_better else "bad") if comparison.is_change else ""
    return {"measure": measure, "sides": sides, "outcome": OUTCOMES[comparison.outcome], "tone": tone}


def _across(estimate: Estimate, top: float) -> dict[str, str]:
    """In percent of an axis that starts at zero."""
    points = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    return {name: f"{100 * value / top:.1f}%" for name, value in points.items() if value is not None}


def _drifts(found: Effect, before: Period) -> list[dict[str, Any]]:
    return [
        {
            "drift": drift,
            "sides": [
                {"count": count, "total": total, "url": period.url(**{drift.facet: drift.name})}
                for period, count, total in (
                    (before, drift.before, found.before_count),
                    (found.after, drift.after, found.after_count),
                )
            ],
        }
        for drift in found.drifts
    ]
