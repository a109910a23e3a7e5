"""The figures of any set of model requests. A sum is None where nothing in it is known."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from django.db.models import Sum

from apps.usage.models import COST_CLASSES, TOKEN_CLASSES


class Figures(NamedTuple):
    requests: int = 0
    unpriced_requests: int = 0
    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    recorded_cost_microdollars: int | None = None
    estimated_cost_microdollars: int | None = None
    input_cost_microdollars: int | None = None
    cache_read_cost_microdollars: int | None = None
    cache_write_cost_microdollars: int | None = None
    output_cost_microdollars: int | None = None
    web_search_cost_microdollars: int | None = None
    web_searches: int = 0
    unpriced_web_searches: int = 0

    @classmethod
    def of(cls, sums: Iterable[Any]) -> Self:
        """Make figures from the values of `SUMS`, which PostgreSQL gives as decimals."""
        return cls._make(None if value is None else int(value) for value in sums)

    @classmethod
    def total(cls, parts: Sequence[Self]) -> Self:
        if not parts:
            return cls()
        return cls._make(map(known_sum, zip(*parts, strict=True)))

    @property
    def cost(self) -> int | None:
        """No request has both a recorded and an estimated cost."""
        return known_sum((self.recorded_cost_microdollars, self.estimated_cost_microdollars))

    @property
    def is_estimate(self) -> bool:
        return self.estimated_cost_microdollars is not None

    @property
    def priced_requests(self) -> int:
        return self.requests - self.unpriced_requests

    @property
    def tokens(self) -> dict[str, int] | None:
        if self.input_tokens is None:
            return None
        return {name: getattr(self, f"{name}_tokens") for name in TOKEN_CLASSES}

    @property
    def estimates(self) -> dict[str, int] | None:
        if not self.is_estimate:
            return None
        return {name: getattr(self, f"{name}_cost_microdollars") or 0 for name in COST_CLASSES}

    @property
    def all_tokens(self) -> int | None:
        return known_sum((self.input_tokens, self.cache_read_tokens, self.cache_write_tokens, self.output_tokens))

    @property
    def context_tokens(self) -> int:
        return (self.all_tokens or 0) - (self.output_tokens or 0)

    @property
    def cache_share(self) -> float | None:
        if not self.context_tokens:
            return None
        return (self.cache_read_tokens or 0) / self.context_tokens

    def as_json(self) -> dict[str, Any]:
        return {
            "requests": self.requests,
            "unpriced_requests": self.unpriced_requests,
            "tokens": self.tokens,
            "web_searches": self.web_searches,
            "unpriced_web_searches": self.unpriced_web_searches,
            "cache_share": self.cache_share,
            "recorded_cost_microdollars": self.recorded_cost_microdollars,
            "estimated_cost_microdollars": self.estimated_cost_microdollars,
            "estimate_by_class_microdollars": self.estimates,
        }


SUMS = {f"sum_{name}": Sum(name) for name in Figures._fields}


def known_sum(values: Iterable[int | None]) -> int | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
