"""What a model charges, and the arithmetic of one request. Rates are dollars a million tokens: microdollars a token."""

import time
from typing import NamedTuple

from msgspec import Struct

from apps.stores.records import Tokens

DAY_MS = 86_400_000


class Rates(Struct, frozen=True):
    input: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float
    above: int = -1  # They apply to the whole of a request whose context is larger than this.
    request_fee_microdollars: float = 0


class Period(Struct, frozen=True):
    tiers: list[Rates]  # By rising `above`.
    from_ms: int | None = None
    daily_ms: tuple[int, int] | None = None  # From and until, after midnight UTC. It may pass midnight.

    def covers(self, at_ms: int) -> bool:
        if self.daily_ms:
            start, end = self.daily_ms
            return (at_ms - start) % DAY_MS < (end - start) % DAY_MS
        return self.from_ms is None or at_ms >= self.from_ms


class Estimate(NamedTuple):
    """In microdollars. The four classes add up to the total."""

    total: int
    input: int
    cache_read: int
    cache_write: int
    output: int


class Tariff(Struct, frozen=True):
    periods: list[Period]  # The last that covers a moment applies, else the first.
    listed_as: str = ""

    def rates(self, at_ms: int | None = None, context: int = 0) -> Rates:
        """A request with no time is priced as of noon UTC today."""
        period = self.periods[0]
        if len(self.periods) > 1:
            moment = at_ms or int(time.time() * 1000) // DAY_MS * DAY_MS + DAY_MS // 2
            period = next((each for each in reversed(self.periods) if each.covers(moment)), period)
        return (
            period.tiers[0]
            if len(period.tiers) == 1
            else next(rates for rates in reversed(period.tiers) if context > rates.above)
        )

    def estimate(self, tokens: Tokens, at_ms: int | None, *, summed: bool = False) -> Estimate:
        """The sum of several requests says nothing of their contexts, so it gets the lowest tier."""
        rates = self.rates(at_ms, 0 if summed else tokens.input + tokens.cache_read + tokens.cache_write)
        for_an_hour = min(tokens.cache_write_1h, tokens.cache_write)
        # Rounding the running sum makes the classes add up to the total.
        to_input = tokens.input * rates.input + rates.request_fee_microdollars
        to_read = to_input + tokens.cache_read * rates.cache_read
        to_write = to_read + (
            (tokens.cache_write - for_an_hour) * rates.cache_write + for_an_hour * rates.cache_write_1h
        )
        a, b, c, total = (
            round(to_input),
            round(to_read),
            round(to_write),
            round(to_write + tokens.output * rates.output),
        )
        return Estimate(total, a, b - a, c - b, total - c)
