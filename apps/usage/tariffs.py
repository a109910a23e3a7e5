"""What a model charges, and the arithmetic of one request. Rates are dollars a million tokens: microdollars a token."""

import time
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from apps.stores.records import Tokens

DAY_MS = 86_400_000
MAX_RATE_DOLLARS = 100_000


class Service(NamedTuple):
    """What has a price: a model at a service tier, such as "fast". The standard tier is empty."""

    model: str
    tier: str = ""

    def __str__(self) -> str:
        return f"{self.model} ({self.tier})" if self.tier else self.model


class Rates(Struct, frozen=True):
    input: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float
    above: int = -1  # They apply to the whole of a request whose context is larger than this.
    request_fee_microdollars: float = 0
    search_fee_microdollars: float | None = None

    def are_within(self, dollars: int) -> bool:
        """Whether no rate, and no fee for a thousand, is negative or above so many dollars."""
        per_million = (self.input, self.cache_read, self.cache_write, self.cache_write_1h, self.output)
        per_thousand = (self.request_fee_microdollars / 1000, (self.search_fee_microdollars or 0) / 1000)
        return all(0 <= rate <= dollars for rate in per_million + per_thousand)

    def cost_of_searches(self, searches: int) -> int | None:
        if self.search_fee_microdollars is None or not searches:
            return None
        return round(searches * self.search_fee_microdollars)


class Period(Struct, frozen=True):
    tiers: list[Rates]  # By rising `above`. Empty where the price is unknown.
    from_ms: int | None = None
    daily_ms: tuple[int, int] | None = None  # From and until, after midnight UTC. It may pass midnight.

    def covers(self, at_ms: int) -> bool:
        if self.daily_ms:
            start, end = self.daily_ms
            return (at_ms - start) % DAY_MS < (end - start) % DAY_MS
        return self.from_ms is None or at_ms >= self.from_ms


class Estimate(NamedTuple):
    """In microdollars. The parts add up to the total."""

    total: int
    input: int
    cache_read: int
    cache_write: int
    output: int
    web_search: int | None  # None: there were no searches, or their fee is unknown.


class Tariff(Struct, frozen=True):
    periods: list[Period]  # The last that covers a moment applies, else the first.
    listed_as: str = ""

    @property
    def known_from_ms(self) -> int | None:
        """When its prices begin, if earlier ones are unknown."""
        if self.periods[0].tiers:
            return None
        return self.periods[1].from_ms

    def rates(self, at_ms: int | None = None, context: int = 0) -> Rates | None:
        """Return the rates at a time, if they are known. A request with no time is priced as of noon UTC today."""
        period = self.periods[0]
        if len(self.periods) > 1:
            moment = at_ms or int(time.time() * 1000) // DAY_MS * DAY_MS + DAY_MS // 2
            period = next((each for each in reversed(self.periods) if each.covers(moment)), period)
        for rates in reversed(period.tiers):
            if context > rates.above:
                return rates
        return None

    def with_search_fee_of(self, other: "Tariff") -> Self:
        """Return this flat tariff with the latest search fee of another."""
        fee = other.periods[-1].tiers[0].search_fee_microdollars
        return replace(self, periods=[Period([replace(self.periods[0].tiers[0], search_fee_microdollars=fee)])])

    def estimate(
        self, tokens: Tokens, at_ms: int | None, *, summed: bool = False, searches: int = 0
    ) -> Estimate | None:
        """Price a request. A sum of several says nothing of their contexts, so it gets the rates of a short one."""
        rates = self.rates(at_ms, 0 if summed else tokens.input + tokens.cache_read + tokens.cache_write)
        if not rates:
            return None
        for_an_hour = min(tokens.cache_write_1h, tokens.cache_write)
        writing = (tokens.cache_write - for_an_hour) * rates.cache_write + for_an_hour * rates.cache_write_1h
        # Rounding the running sum makes the classes add up to the total.
        to_input = tokens.input * rates.input + rates.request_fee_microdollars
        to_read = to_input + tokens.cache_read * rates.cache_read
        to_write = to_read + writing
        to_output = to_write + tokens.output * rates.output
        searching = rates.cost_of_searches(searches)
        return Estimate(
            total=round(to_output) + (searching or 0),
            input=round(to_input),
            cache_read=round(to_read) - round(to_input),
            cache_write=round(to_write) - round(to_read),
            output=round(to_output) - round(to_write),
            web_search=searching,
        )
