from decimal import Decimal
from typing import Any

from django import template
from django.template import Context

from apps.accounts.models import User
from apps.core.templatetags.formats import UNKNOWN, money
from apps.usage.explanation import Explanation, notable_day
from apps.usage.figures import Figures
from apps.usage.views.filter_bar import FilterBar

register = template.Library()


@register.simple_tag(takes_context=True)
def here(context: Context, **changes: Any) -> str:
    """This page's query, changed."""
    bar: FilterBar = context["bar"]
    return bar.link(**changes)


@register.simple_tag(takes_context=True)
def filters(context: Context, on: object = None, **changes: Any) -> str:
    """This page's filters as the query for another page, narrowed to one day by `on`."""
    bar: FilterBar = context["bar"]
    return bar.filters(**changes, **({"from": on, "to": on} if on else {}))


@register.simple_tag
def usage_notice(user: User) -> Explanation | None:
    return notable_day(user)


@register.filter
def cost(figures: Figures) -> str:
    return money(figures.cost, figures.is_estimate)


def rate(microdollars: object) -> str:
    """$3.00, or $0.075 where cents are too coarse."""
    if not isinstance(microdollars, int):
        return UNKNOWN
    return money(microdollars) if microdollars % 10_000 == 0 else f"${Decimal(microdollars).scaleb(-6).normalize():f}"
