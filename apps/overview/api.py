from ninja import Field, Query, Router

from apps.accounts.access import SignedInRequest
from apps.overview.report import overview_of
from apps.overview.schemas import OverviewOut, overview_out
from apps.overview.week import Week, WeekQuery

router = Router(tags=["Findings"])


class OverviewQuery(WeekQuery):
    effects: bool = Field(False, description="Also work out each config change's effect, which takes longer.")


@router.get("/overview", response=OverviewOut)
def get_overview(request: SignedInRequest, query: Query[OverviewQuery]) -> OverviewOut:
    """The last seven days, or the given ones: what shipped, what it cost, findings, and sessions to read."""
    return overview_out(overview_of(Week.of(request.user, query)), effects=query.effects)
