"""Each model's tariff. It is looked up once and stored, so that only a new model needs the price list."""

from collections.abc import Iterable
from functools import lru_cache

import msgspec

from apps.usage import catalogue
from apps.usage.models import Price
from apps.usage.tariffs import Tariff


def tariffs_of(models: Iterable[str]) -> dict[str, Tariff | None]:
    return {model: _tariff_of(model) for model in set(models)}


def encoded(tariff: Tariff | None) -> str:
    return msgspec.json.encode(tariff).decode() if tariff else ""


@lru_cache(maxsize=256)
def decoded(text: str) -> Tariff | None:
    return msgspec.json.decode(text, type=Tariff) if text else None


def price_of(model: str) -> Price:
    listed = {"listed": lambda: encoded(catalogue.listed_tariff(model)), "list_version": catalogue.version}
    return Price.objects.get_or_create(model=model, defaults=listed)[0]


def _tariff_of(model: str) -> Tariff | None:
    if not model:
        return None
    price = price_of(model)
    return decoded(price.custom or price.listed)
