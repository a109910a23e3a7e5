"""The price that applies to each model in use."""

from datetime import date
from typing import NamedTuple

from django.db.models import Sum

from apps.core.times import from_ms
from apps.usage.models import ModelUse, Price
from apps.usage.prices import tariff_in
from apps.usage.scope import Scope
from apps.usage.tariffs import Service

RATE_NAMES = {
    "input": "Input",
    "cache_read": "Cache read",
    "cache_write": "Cache write",
    "cache_write_1h": "1-hour write",
    "output": "Output",
}


class ModelPrice(NamedTuple):
    model: str
    tier: str
    requests: int
    unpriced_requests: int
    origin: str | None = None  # "admin", "list", or None for an unpriced model.
    listed_as: str | None = None
    varies: bool = False  # With the context's size, the date or the hour.
    known_from: date | None = None  # Earlier requests are unpriced.
    microdollars_per_million: dict[str, int] | None = None
    web_search_microdollars: int | None = None

    @property
    def service(self) -> Service:
        return Service(self.model, self.tier)


def model_prices(scope: Scope) -> list[ModelPrice]:
    """Unpriced models first. A model whose every cost is recorded needs no price, and is left out."""
    uses = scope.rows(ModelUse).values_list("model", "tier")
    counts = {}
    for model, tier, requests, unpriced in uses.annotate(all=Sum("requests"), unpriced=Sum("unpriced_requests")):
        counts[Service(model, tier)] = (requests, unpriced)
    prices = [price for price in Price.objects.all() if price.custom or price.service in counts]
    entries = [_entry(price, *counts.get(price.service, (0, 0))) for price in prices]
    return sorted(entries, key=lambda entry: (entry.origin is not None, -entry.requests, entry.service))


def _entry(price: Price, requests: int, unpriced: int) -> ModelPrice:
    entry = ModelPrice(price.model, price.tier, requests, unpriced)
    tariff = tariff_in(price)
    rates = tariff.rates() if tariff else None
    if not tariff or not rates:
        return entry
    known = [period for period in tariff.periods if period.tiers]
    start = from_ms(tariff.known_from_ms)
    return entry._replace(
        origin="admin" if price.custom else "list",
        listed_as=tariff.listed_as or None,
        varies=len(known) > 1 or len(known[0].tiers) > 1,
        known_from=start.date() if start else None,
        microdollars_per_million={name: round(getattr(rates, name) * 1_000_000) for name in RATE_NAMES},
        web_search_microdollars=rates.cost_of_searches(1),
    )
