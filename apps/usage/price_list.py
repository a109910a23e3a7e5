"""The price that applies to each model in use."""

from typing import NamedTuple

from django.db.models import Sum

from apps.usage.models import ModelUse, Price
from apps.usage.prices import decoded
from apps.usage.scope import Scope

RATE_NAMES = {
    "input": "Input",
    "cache_read": "Cache read",
    "cache_write": "Cache write",
    "cache_write_1h": "1-hour write",
    "output": "Output",
}


class ModelPrice(NamedTuple):
    model: str
    origin: str | None  # "admin", "list", or None for an unpriced model.
    listed_as: str | None
    varies: bool  # With the context's size, the date or the hour.
    microdollars_per_million: dict[str, int] | None
    requests: int
    unpriced_requests: int


def model_prices(scope: Scope) -> list[ModelPrice]:
    """Unpriced models first. A model whose every cost is recorded needs no price, and is left out."""
    uses = scope.rows(ModelUse).values_list("model").annotate(all=Sum("requests"), unpriced=Sum("unpriced_requests"))
    counts = {model: (requests, unpriced) for model, requests, unpriced in uses}
    prices = [price for price in Price.objects.all() if price.custom or price.model in counts]
    entries = [_entry(price, *counts.get(price.model, (0, 0))) for price in prices]
    return sorted(entries, key=lambda entry: (entry.origin is not None, -entry.requests, entry.model))


def _entry(price: Price, requests: int, unpriced: int) -> ModelPrice:
    if not (tariff := decoded(price.custom or price.listed)):
        return ModelPrice(price.model, None, None, False, None, requests, unpriced)
    rates = {name: round(getattr(tariff.rates(), name) * 1_000_000) for name in RATE_NAMES}
    varies = len(tariff.periods) > 1 or len(tariff.periods[0].tiers) > 1
    origin = "admin" if price.custom else "list"
    return ModelPrice(price.model, origin, tariff.listed_as or None, varies, rates, requests, unpriced)
