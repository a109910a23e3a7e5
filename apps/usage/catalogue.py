"""List prices from genai-prices, which ships its data and needs no network. It is slow to import, so that is late."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import cache
from importlib import metadata
from typing import TYPE_CHECKING, Any

from apps.core.times import to_ms
from apps.usage.tariffs import DAY_MS, Period, Rates, Tariff

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ConditionalPrice, ModelInfo, ModelPrice

READING = 2  # Raise it when one list gives other tariffs than it did, so that history is repriced.

# Open models have list prices too, which say nothing of a copy that runs on one's own machine.
_LOCAL = re.compile(r"^(ollama|lm[-_]?studio|llama[-_.]?cpp|(hosted_)?vllm|local|mlx)[^/]*/|:(latest|[\d.x]+b)\b|gguf")
_LONG_AGO = date(2000, 1, 1)
_BEDROCK = re.compile(r"([a-z-]+\.)?(anthropic|amazon|meta|mistral)\.")


@cache
def version() -> str:
    return metadata.version("genai-prices")


def bundled() -> "DataSnapshot":
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()


def listed_tariff(name: str, tier: str = "", snapshot: "DataSnapshot | None" = None) -> Tariff | None:
    """Look a model up at a service tier, in the bundled list unless another is given."""
    name = re.sub(r"\[\w+\]$", "", name.strip().lower())  # A long context may be marked, as in `[1m]`.
    if not name or _LOCAL.search(name):
        return None
    for provider_id, reference in _spellings(name):
        try:
            provider, model = (snapshot or bundled()).find_provider_model(reference, None, provider_id, None)
        except LookupError:
            continue
        prices = dated_prices(model)
        if not name.endswith("free") and all(each.prices.input_mtok is None for each in prices):
            continue
        periods = []
        if not tier:
            periods = [_period(each.prices, each.constraint) for each in prices]
        elif model in provider.models:  # A reseller that goes by the maker's prices need not have its service tiers.
            periods = _periods_at_tier(model, tier)
        return Tariff(periods, f"{provider.id}/{model.id}") if periods else None
    return None


def dated_prices(model: "ModelInfo") -> "list[ConditionalPrice]":
    """Return a model's standard prices, each with the dates or hours at which it applies."""
    from genai_prices.types import ConditionalPrice

    if isinstance(model.prices, list):
        return model.prices
    return [ConditionalPrice(prices=model.prices)]


def rates_of(price: "ModelPrice") -> list[Rates]:
    """Return a price's rates for each size of context."""
    read = _either(price.cache_read_mtok, price.input_mtok)
    write = _either(price.cache_write_mtok, price.input_mtok)
    stated = (price.input_mtok, read, write, _either(price.cache_write_1h_mtok, write), price.output_mtok)
    starts = sorted({-1, *(tier.start for each in stated for tier in getattr(each, "tiers", ()))})
    fee = _rate(price.requests_kcount, -1) * 1000
    search_fee = None
    if price.web_searches_kcount is not None:
        search_fee = _rate(price.web_searches_kcount, -1) * 1000
    tiers = []
    for start in starts:
        uncached, cache_read, cache_write, cache_write_1h, output = (_rate(each, start) for each in stated)
        tiers.append(Rates(uncached, cache_read, cache_write, cache_write_1h, output, start, fee, search_fee))
    return tiers


def _periods_at_tier(model: "ModelInfo", tier: str) -> list[Period]:
    """Return a model's prices at a service tier. Where the list has none, the library would give the standard ones."""
    context = dict.fromkeys(("service_tier", "speed", "processing"), tier)  # Each provider has its own word for it.
    variants = [each for each in model.price_variants or [] if each.when.items() <= context.items()]
    constraints: list[Any] = [each.constraint for each in variants] + [each.constraint for each in dated_prices(model)]
    if not variants or any(hasattr(each, "start_time") for each in constraints):
        return []
    periods: list[Period] = []
    for day in [_LONG_AGO, *sorted({each.start_date for each in constraints if each})]:
        moment = datetime.combine(day, time(), UTC)
        if any(not each.constraint or each.constraint.active(moment) for each in variants):
            periods.append(Period(rates_of(model.get_prices(moment, context)), to_ms(moment)))
        elif not periods:
            periods.append(Period([]))
    return periods


def _spellings(name: str) -> Iterator[tuple[str | None, str]]:
    """The named provider's price comes first, then that of the model's maker."""
    parts = name.split("/")
    places: list[tuple[str | None, str]] = [(parts[at], "/".join(parts[at + 1 :])) for at in range(len(parts) - 1)]
    if _BEDROCK.match(parts[-1]):
        places.append(("aws", parts[-1]))
    if parts[-1].startswith("glm-"):  # The list would take the maker's prices in yuan, which lack some models.
        places.append(("zai", parts[-1]))
    for provider, reference in [*places, (None, parts[-1])]:
        if reference.startswith("claude"):  # Routers write 4.5 where Anthropic writes 4-5.
            yield provider, reference.replace(".", "-")
        yield provider, reference


def _period(price: "ModelPrice", constraint: Any) -> Period:
    tiers = rates_of(price)
    if hasattr(constraint, "start_date"):
        return Period(tiers, from_ms=_moment_ms(constraint.start_date, time()))
    if hasattr(constraint, "start_time"):
        start, end = (_moment_ms(_LONG_AGO, at) % DAY_MS for at in (constraint.start_time, constraint.end_time))
        return Period(tiers, daily_ms=(start, end))
    return Period(tiers)


def _either(price: Any, fallback: Any) -> Any:
    return fallback if price is None else price


def _rate(price: Any, above: int) -> float:
    if not hasattr(price, "tiers"):
        return float(price or 0)
    return float(next((tier.price for tier in reversed(price.tiers) if tier.start <= above), price.base))


def _moment_ms(day: date, at: time) -> int:
    return to_ms(datetime.combine(day, at, at.tzinfo or UTC))
