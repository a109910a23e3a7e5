"""The table of prices."""

from urllib.parse import urlencode

from django.urls import reverse

from apps.core.csv import dollars
from apps.core.tables import Cell, Column, attributes
from apps.core.templatetags.formats import number
from apps.usage.price_list import RATE_NAMES, ModelPrice
from apps.usage.templatetags.usage import rate


def price_columns(*, with_actions: bool) -> list[Column]:
    columns = [
        Column(
            "Model", attributes("model", "tier", "origin", "listed_as", "varies"), template="usage/cells/model.html"
        ),
        Column("Requests", attributes("requests"), _requests, numeric=True, label="Requests"),
        *map(_rate_column, RATE_NAMES),
        Column("Per search", {"web_search_usd": _search_dollars}, _search_fee, numeric=True, label="Per search"),
    ]
    if with_actions:
        columns.append(Column("", {}, template="usage/cells/price_actions.html", numeric=True))
    return columns


def _requests(price: ModelPrice) -> Cell:
    query = urlencode({"model": price.model})
    return Cell(number(price.requests), f"{reverse('usage:sessions')}?{query}")


def _search_dollars(price: ModelPrice) -> object:
    return dollars(price.web_search_microdollars)


def _search_fee(price: ModelPrice) -> Cell:
    return Cell(rate(price.web_search_microdollars))


def _rate_column(name: str) -> Column:
    def microdollars(price: ModelPrice) -> int | None:
        return (price.microdollars_per_million or {}).get(name)

    fields = {f"{name}_usd_per_million": lambda price: dollars(microdollars(price))}
    heading = RATE_NAMES[name]
    return Column(heading, fields, lambda price: Cell(rate(microdollars(price))), numeric=True, label=heading)
