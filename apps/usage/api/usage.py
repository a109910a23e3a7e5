from datetime import date
from typing import Any

import msgspec
from django.http import HttpResponse
from ninja import Field, Query, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging
from apps.sessions.schemas import TokensOut
from apps.usage.explanation import explain
from apps.usage.paging import page_of_ranking
from apps.usage.report import By, costliest_sessions, usage_report
from apps.usage.scope import Day, Scope, UsageFilters

router = Router(tags=["Usage"])


class EstimatesOut(TokensOut):
    web_search: int


class FiguresOut(Schema):
    requests: int
    unpriced_requests: int = Field(description="They are in neither cost.")
    tokens: TokensOut | None
    web_searches: int = Field(description="Those that the provider ran, and bills beside the tokens.")
    unpriced_web_searches: int = Field(description="Their fee is unknown, and in neither cost.")
    cache_share: float | None = Field(description="Reads ÷ (reads + writes + uncached input).")
    recorded_cost_microdollars: int | None
    estimated_cost_microdollars: int | None = Field(description="Only of the requests with no recorded cost.")
    estimate_by_class_microdollars: EstimatesOut | None


class GroupOut(FiguresOut):
    key: str | None = Field(description="Selects the group as a filter. Null for projects that are not shared.")
    label: str


class RowOut(GroupOut):
    day: date | None = Field(description="Null where neither the requests nor their sessions have a time.")


class UnpricedOut(Schema):
    model: str
    tier: str = Field(description="Empty for the standard service tier.")
    requests: int
    tokens: int | None


class UsageOut(Schema):
    first: date | None = Field(alias="from")
    last: date | None = Field(alias="to")
    time_zone: str
    by: By
    totals: FiguresOut
    groups: list[GroupOut] = Field(description="The costliest first.")
    rows: list[RowOut] = Field(description="One for each day and group.")
    unpriced_models: list[UnpricedOut]
    undated_requests: int = Field(description="They count in all time, and in no range of days.")
    daily_budget_microdollars: int | None


class SessionUseOut(FiguresOut):
    """A session with its subagents. Its id, title and project are null if its source shares only totals."""

    session_id: int | None
    title: str | None
    project: str | None
    person: str | None


class ReasonOut(Schema):
    text: str
    session_id: int
    step_key: str | None


class CauseOut(SessionUseOut):
    share: float | None = Field(description="Of the day's cost.")
    reasons: list[ReasonOut]


class DayOut(Schema):
    day: date
    totals: FiguresOut
    usual_cost_microdollars: int | None = Field(description="The median of the `usual_days` active days before.")
    usual_days: int
    unusual: bool
    over_budget_microdollars: int | None
    sessions: list[CauseOut]


@router.get("/usage", response=UsageOut, by_alias=True)
def get_usage(request: SignedInRequest, filters: Query[UsageFilters], by: By = "model") -> HttpResponse:
    report = usage_report(Scope.of(request.user, filters), by)
    # Passing thousands of rows through the schema would take longer than the report itself.
    return HttpResponse(msgspec.json.encode(report.as_json()), content_type="application/json")


@router.get("/usage/sessions", response=Page[SessionUseOut])
def list_session_usage(request: SignedInRequest, filters: Query[UsageFilters], paging: Query[Paging]) -> Any:
    """The costliest first, counting only their requests that match."""
    scope = Scope.of(request.user, filters)
    return page_of_ranking(lambda *part: (use.as_json() for use in costliest_sessions(scope, *part)), paging)


@router.get("/usage/days/{day}", response=DayOut)
def explain_day(request: SignedInRequest, day: Day, filters: Query[UsageFilters]) -> Any:
    return explain(Scope.of(request.user, filters), day).as_json()
