from dataclasses import asdict
from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of_list
from apps.effect.changes import changes_in
from apps.effect.comparing import Comparison, Estimate, Measure, Outcome, Unit
from apps.effect.report import effect_of
from apps.effect.resampling import LEVEL
from apps.effect.sampling import PER_SIDE, queue_sample
from apps.effect.sides import Period, visible_revision
from apps.effect.wording import answer
from apps.reviews.queues import MAX_ITEMS
from apps.usage.scope import Filters, Scope

router = Router(tags=["Effect"])


class PeriodOut(Schema):
    revision: int
    since: datetime
    until: datetime | None
    sessions: int
    query: str = Field(description="The query string of `GET /sessions` that lists them.")


class EstimateOut(Schema):
    n: int = Field(description="Sessions for which the measure is known.")
    value: int | float | None
    low: int | float | None = Field(description="Of the 95% interval. Null under 10 sessions.")
    high: int | float | None
    query: str = Field(description="The query string of `GET /sessions` that lists them.")


class MeasureOut(Schema):
    key: str = Field(description="`failed_calls`, `cost`, `time`, or a question's key.")
    label: str
    unit: Unit = Field(description="A score and a share run from 0 to 1.")
    before: EstimateOut
    after: EstimateOut
    outcome: Outcome


class DriftOut(Schema):
    facet: str = Field(description="`model`, `person` or `project`.")
    name: str
    before: int = Field(description="Sessions.")
    after: int


class ConfigChangeOut(Schema):
    config_id: int = Field(alias="entry_id")
    kind: str = Field(alias="entry.kind")
    name: str
    revision: int = Field(alias="number")
    action: str
    effective_at: datetime


class EffectOut(Schema):
    answer: str
    level: float = Field(description="The most that the chance can be of any claim of a change, when there was none.")
    before: PeriodOut | None = Field(description="Null for the first revision.")
    after: PeriodOut
    measures: list[MeasureOut]
    cost_is_estimate: bool
    hidden_reviews: int = Field(description="Left out because you have yet to score their sessions.")
    drifts: list[DriftOut] = Field(description="Models, people and projects whose share of the sessions differs.")
    other_revisions: list[ConfigChangeOut]


class EffectSampleIn(Schema):
    revision: int | None = Field(None, description="By default the latest.")
    per_side: int = Field(PER_SIDE, ge=1, le=MAX_ITEMS // 2)


class EffectSampleOut(Schema):
    queue_id: int
    sessions: int


@router.get("/configs/{int:entry_id}/effect", response=EffectOut)
def get_effect(request: SignedInRequest, entry_id: int, revision: int | None = None) -> dict[str, Any]:
    """Of an agent, skill, MCP server, instruction file or settings file; by default of its latest revision."""
    effect = effect_of(visible_revision(request.user, entry_id, revision), request.user)
    before = effect.before
    after = effect.after
    return {
        "answer": answer(effect),
        "level": LEVEL,
        "before": _period(before, effect.before_count) if before else None,
        "after": _period(after, effect.after_count),
        "measures": [_measure(each, before, after) for each in effect.comparisons] if before else [],
        "cost_is_estimate": effect.cost_is_estimate,
        "hidden_reviews": effect.hidden_reviews,
        "drifts": effect.drifts,
        "other_revisions": effect.other_revisions,
    }


@router.post("/configs/{int:entry_id}/effect/queue", response={201: EffectSampleOut})
def queue_effect_sample(request: SignedInRequest, entry_id: int, body: EffectSampleIn) -> Status[dict[str, int]]:
    """Makes a queue of sessions from both sides that wait in no queue, the unscored first. 409 if a side has none."""
    revision = visible_revision(request.user, entry_id, body.revision)
    queue = queue_sample(revision, by=request.user, per_side=body.per_side)
    return Status(201, {"queue_id": queue.pk, "sessions": queue.items.count()})


@router.get("/configs/changes", response=Page[ConfigChangeOut])
def list_config_changes(request: SignedInRequest, paging: Query[Paging], filters: Query[Filters]) -> dict[str, Any]:
    """What the usage chart flags, oldest first."""
    return page_of_list(changes_in(Scope.of(request.user, filters)), paging)


def _period(period: Period, count: int) -> dict[str, Any]:
    times = {"since": period.since, "until": period.until}
    return {"revision": period.revision.number, "sessions": count, "query": period.query(), **times}


def _measure(comparison: Comparison, before: Period, after: Period) -> dict[str, Any]:
    measure = comparison.measure
    return asdict(measure) | {
        "before": _estimate(comparison.before, measure, before),
        "after": _estimate(comparison.after, measure, after),
        "outcome": comparison.outcome,
    }


def _estimate(estimate: Estimate, measure: Measure, period: Period) -> dict[str, Any]:
    figures = asdict(estimate)
    for name, value in figures.items():
        if value is not None and measure.unit in (Unit.MICRODOLLARS, Unit.MS):
            figures[name] = round(value)
    return figures | {"query": period.query(measured=measure.key)}
