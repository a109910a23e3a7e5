"""The overview of a week, which the page, the API, the command and the weekly post all show."""

from dataclasses import dataclass
from datetime import date

from django.utils import timezone

from apps.configs.models import Revision
from apps.overview.config_changes import recent_changes
from apps.overview.movement import WeekFinding, findings_in
from apps.overview.picking import Pick, sessions_to_read
from apps.overview.shipping import Shipped, shipped_in
from apps.overview.spending import cost_by_day, spent_in
from apps.overview.week import Week
from apps.usage.figures import Figures

FINDINGS_SHOWN = 6
FEW_SESSIONS = 5  # With fewer, the overview says that it has little to go by.


@dataclass(frozen=True, slots=True)
class Overview:
    week: Week
    session_count: int
    session_count_before: int  # This and `spent_before` are of as many days before.
    shipped: Shipped
    spent: Figures
    spent_before: Figures
    cost_by_day: dict[date, int]
    findings: list[WeekFinding]  # The first few.
    finding_count: int
    changes: list[Revision]
    picks: list[Pick]
    last_with_sessions: Week | None  # Where to look instead, if this week has none.

    @property
    def has_few_sessions(self) -> bool:
        return self.session_count < FEW_SESSIONS


def overview_of(week: Week) -> Overview:
    session_count = week.sessions().count()
    session_count_before = week.earlier.sessions().count()
    findings = findings_in(week, session_count, session_count_before)
    return Overview(
        week=week,
        session_count=session_count,
        session_count_before=session_count_before,
        shipped=shipped_in(week),
        spent=spent_in(week),
        spent_before=spent_in(week.earlier),
        cost_by_day=cost_by_day(week),
        findings=findings[:FINDINGS_SHOWN],
        finding_count=len(findings),
        changes=recent_changes(week),
        picks=sessions_to_read(week, findings),
        last_with_sessions=None if session_count else _last_with_sessions(week),
    )


def _last_with_sessions(week: Week) -> Week | None:
    """Return the days up to the last session before this week, or failing that up to the last of all."""
    times = week.readable().listed().order_by("-active_at").values_list("active_at", flat=True)
    last = times.filter(active_at__lt=week.start).first() or times.first()
    if not last:
        return None
    return week.ending(timezone.localdate(last, week.scope.zone))
