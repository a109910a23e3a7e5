"""An overview as JSON."""

from datetime import date, datetime

from ninja import Field, Schema

from apps.configs.models import Revision
from apps.findings.models import Kind, State
from apps.overview.config_changes import effect_in_words
from apps.overview.movement import Movement, WeekFinding
from apps.overview.picking import Pick
from apps.overview.report import Overview
from apps.overview.wording import summary
from apps.usage.figures import Figures


class SessionToReadOut(Schema):
    session_id: int
    title: str
    reasons: list[str] = Field(description="The weightiest first.")


class WeekFindingOut(Schema):
    """Its counts are of these days alone."""

    id: int
    kind: Kind
    title: str
    state: State
    sessions: int
    people: int
    occurrences: int
    movement: Movement
    sessions_before: int = Field(description="In as many days before.")


class ConfigChangeOut(Schema):
    config_id: int
    name: str
    revision: int
    changed_at: datetime
    effect: str | None = Field(description="In a sentence. Null unless `effects` is true.")


class WeekTotalsOut(Schema):
    sessions: int
    cost_microdollars: int | None
    cost_is_estimate: bool
    requests: int
    unpriced_requests: int


class OverviewOut(Schema):
    first_day: date
    last_day: date
    project: str | None
    summary: str
    totals: WeekTotalsOut
    totals_before: WeekTotalsOut = Field(description="Of as many days before.")
    commits: int
    pull_requests: int
    findings: list[WeekFindingOut] = Field(description="At most six. Those that are back, new or rising come first.")
    finding_count: int
    config_changes: list[ConfigChangeOut] = Field(description="At most three, of these days and the 21 before.")
    sessions: list[SessionToReadOut] = Field(description="At most five.")
    last_day_with_sessions: date | None = Field(description="Where to look instead, if these days have no session.")


def overview_out(overview: Overview, *, effects: bool) -> OverviewOut:
    week = overview.week
    changes = []
    for revision in overview.changes:
        changes.append(_change(revision, effect_in_words(revision, week.user) if effects else None))
    return OverviewOut(
        first_day=week.first,
        last_day=week.last,
        project=week.project,
        summary=summary(overview),
        totals=_totals(overview.session_count, overview.spent),
        totals_before=_totals(overview.session_count_before, overview.spent_before),
        commits=overview.shipped.commits,
        pull_requests=overview.shipped.pull_requests,
        findings=list(map(_finding, overview.findings)),
        finding_count=overview.finding_count,
        config_changes=changes,
        sessions=list(map(_session, overview.picks)),
        last_day_with_sessions=overview.last_with_sessions.last if overview.last_with_sessions else None,
    )


def _totals(sessions: int, spent: Figures) -> WeekTotalsOut:
    return WeekTotalsOut(
        sessions=sessions,
        cost_microdollars=spent.cost,
        cost_is_estimate=spent.is_estimate,
        requests=spent.requests,
        unpriced_requests=spent.unpriced_requests,
    )


def _finding(finding: WeekFinding) -> WeekFindingOut:
    tally = finding.tally
    return WeekFindingOut(
        id=tally.finding.pk,
        kind=Kind(tally.finding.kind),
        title=tally.title,
        state=State(tally.state),
        sessions=tally.sessions,
        people=tally.people,
        occurrences=tally.occurrences,
        movement=finding.movement,
        sessions_before=finding.sessions_before,
    )


def _change(revision: Revision, effect: str | None) -> ConfigChangeOut:
    return ConfigChangeOut(
        config_id=revision.entry_id,
        name=revision.name,
        revision=revision.number,
        changed_at=revision.effective_at,
        effect=effect,
    )


def _session(pick: Pick) -> SessionToReadOut:
    reasons = [reason.text for reason in pick.reasons]
    return SessionToReadOut(session_id=pick.session.pk, title=pick.session.title, reasons=reasons)
