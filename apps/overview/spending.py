"""What a week cost, counted as the Usage page does."""

from collections import Counter
from datetime import date

from django.db.models import Sum

from apps.core.times import EPOCH
from apps.overview.week import Week
from apps.usage.days import DAY, QUARTER
from apps.usage.figures import Figures

MOST_DAYS_DRAWN = 31
_COSTS = ("recorded_cost_microdollars", "estimated_cost_microdollars")


def spent_in(week: Week) -> Figures:
    """Sum the requests and their cost, but not their tokens."""
    names = ("requests", "unpriced_requests", *_COSTS)
    sums = week.model_use().aggregate(**{f"sum_{name}": Sum(name) for name in names})
    known = {name.removeprefix("sum_"): int(value) for name, value in sums.items() if value is not None}
    return Figures(**known)


def cost_by_day(week: Week) -> dict[date, int]:
    """Return each day's known cost in microdollars, or nothing for more days than can be drawn."""
    if week.days > MOST_DAYS_DRAWN:
        return {}
    recorded, estimated = (Sum(name, default=0) for name in _COSTS)
    costs: Counter[date] = Counter()
    for quarter, cost in week.model_use().values_list("quarter").annotate(cost=recorded + estimated):
        moment = EPOCH + quarter * QUARTER
        costs[moment.astimezone(week.scope.zone).date()] += int(cost)
    days = [week.first + number * DAY for number in range(week.days)]
    return {day: costs[day] for day in days}
