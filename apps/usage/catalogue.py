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
    from genai_prices.types import ModelPrice

# Open models have list prices too, which say nothing of a copy that runs on one's own machine.
_LOCAL = re.compile(r"^(ollama|lm[-_]?studio|llama[-_.]?cpp|(hosted_)?vllm|local|mlx)[^/]*/|:(latest|[\d.x]+b)\b|gguf")
_BEDROCK = re.compile(r"([a-z-]+\.)?(anthropic|amazon|meta|mistral)\.")


@cache
def version() -> str:
    return metadata.version("genai-prices")


def listed_tariff(name: str) -> Tariff | None:
    name = re.sub(r"\[\w+\]$", "", name.strip().lower())  # A long context may be marked, as in `[1m]`.
    if not name or _LOCAL.search(name):
        return None
    from genai_prices.data_snapshot import get_snapshot

    for provider_id, reference in _spellings(name):
        try:
            provider, model = get_snapshot().find_provider_model(reference, None, provider_id, None)
        except LookupError:
            continue
        stated = model.prices
        prices = [(each.prices, each.constraint) for each in stated] if isinstance(stated, list) else [(stated, None)]
        if name.endswith("free") or any(price.input_mtok is not None for price, _ in prices):
            return Tariff([_period(*each) for each in prices], f"{provider.id}/{model.id}")
    return None


def _spellings(name: str) -> Iterator[tuple[str | None, str]]:
    """The named provider's price comes first, then that of the model's maker."""
    parts = name.split("/")
    places: list[tuple[str | None, str]] = [(parts[at], "/".join(parts[at + 1 :])) for at in range(len(parts) - 1)]
    if _BEDROCK.match(parts[-1]):
        places.append(("aws", parts[-1]))
    for provider, reference in [*places, (None, parts[-1])]:
        if reference.startswith("claude"):  # Routers write 4.5 where Anthropic writes 4-5.
            yield provider, reference.replace(".", "-")
        yield provider, reference


def _period(price: "ModelPrice", constraint: Any) -> Period:
    read, write = _either(price.cache_read_mtok, price.input_mtok), _either(price.cache_write_mtok, price.input_mtok)
    stated = (price.input_mtok, read, write, _either(price.cache_write_1h_mtok, write), price.output_mtok)
    starts = sorted({-1, *(tier.start for each in stated for tier in getattr(each, "tiers", ()))})
    fee = _rate(price.requests_kcount, -1) * 1000
    tiers = []
    for start in starts:
        uncached, cache_read, cache_write, cache_write_1h, output = (_rate(each, start) for each in stated)
        tiers.append(Rates(uncached, cache_read, cache_write, cache_write_1h, output, start, fee))
    if hasattr(constraint, "start_date"):
        return Period(tiers, from_ms=_moment_ms(constraint.start_date, time()))
    if hasattr(constraint, "start_time"):
        start, end = (_moment_ms(date(2000, 1, 1), at) % DAY_MS for at in (constraint.start_time, constraint.end_time))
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
