"""Each model's tariff at each service tier. It is looked up once and stored, so only a new one needs the price list."""

from collections.abc import Iterable
from functools import lru_cache

import msgspec

from apps.usage import catalogue, fetched_list
from apps.usage.models import Price
from apps.usage.tariffs import Service, Tariff


def tariffs_of(services: Iterable[Service]) -> dict[Service, Tariff | None]:
    return {service: tariff_in(price_of(service)) for service in set(services) if service.model}


def tariff_in(price: Price) -> Tariff | None:
    """Return the tariff that applies. An admin's is for tokens, so web searches still cost what the list says."""
    listed = decoded(price.listed)
    custom = decoded(price.custom)
    if custom and listed:
        return custom.with_search_fee_of(listed)
    return custom or listed


def encoded(tariff: Tariff | None) -> str:
    return msgspec.json.encode(tariff).decode() if tariff else ""


@lru_cache(maxsize=256)
def decoded(text: str) -> Tariff | None:
    return msgspec.json.decode(text, type=Tariff) if text else None


def price_of(service: Service) -> Price:
    listed = {"listed": lambda: look_up(service), "list_version": fetched_list.version}
    return Price.objects.get_or_create(model=service.model, tier=service.tier, defaults=listed)[0]


def look_up(service: Service) -> str:
    """Return the encoded list price: that of a fetched list, or else that of the bundled one."""
    tariff = None
    if fetched := fetched_list.in_use():
        tariff = catalogue.listed_tariff(service.model, service.tier, fetched)
    return encoded(tariff or catalogue.listed_tariff(service.model, service.tier))
