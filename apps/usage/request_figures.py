"""A session's token and cost figures, and their rollup by quarter hour and model."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from apps.core.times import to_ms
from apps.sessions.models import Session
from apps.usage.blocks import Summariser, write_rollup
from apps.usage.figures import Figures, known_sum
from apps.usage.ledger import CLASS_COSTS, RequestFacts
from apps.usage.models import QUARTER_MS, ModelUse, Request

CACHEABLE_CONTEXT = 4_096  # Providers do not cache shorter prompts.
REQUESTS_TO_EXPECT_READS = 5

_COLUMNS = (*RequestFacts._fields, *CLASS_COSTS)
_SUMMED = [_COLUMNS.index(name) for name in Figures._fields if name in _COLUMNS]
_OF_SESSION = [name for name in Figures._fields if name not in CLASS_COSTS]


class RequestBlock(NamedTuple):
    """Only the sizes cover inherited requests."""

    context_sizes: dict[int | None, int | None]  # By number.
    cacheable: int
    work: list[tuple[int, int]]  # Start, which is 0 if unknown, and duration.
    times: list[int]  # The first and the last.
    uses: dict[tuple[int | None, str], Figures]  # By quarter and model.


def request_blocks(session: Session) -> list[RequestBlock]:
    return _REQUESTS.blocks(session)


def refresh_usage(session: Session, blocks: Sequence[RequestBlock]) -> None:
    """The session's start must be set already. The caller saves it."""
    start, parts = start_quarter(session), defaultdict(list)
    for block in blocks:
        for (quarter, model), figures in block.uses.items():
            parts[start if quarter is None else quarter, model].append(figures)
    uses = {key: Figures.total(each) for key, each in parts.items()}
    totals = Figures.total(list(uses.values()))
    for name in _OF_SESSION:
        setattr(session, name, getattr(totals, name))
    session.model_names = sorted({model for _, model in uses if model})
    # A model that has no price and writes no cache, such as a local one, has no cache to miss.
    could_read = bool(totals.cache_write_tokens or totals.estimated_cost_microdollars)
    should_read = could_read and sum(block.cacheable for block in blocks) >= REQUESTS_TO_EXPECT_READS
    session.no_cache_reads = should_read and totals.cache_read_tokens == 0
    write_rollup(ModelUse, session, ("quarter", "model", *Figures._fields), [key + each for key, each in uses.items()])


def start_quarter(session: Session) -> int | None:
    return to_ms(session.started_at) // QUARTER_MS if session.started_at else None


def _summarise(rows: list[Any]) -> RequestBlock:
    sizes: dict[int | None, int | None] = {}
    groups, work, times, cacheable = defaultdict(list), [], [], 0
    for row in rows:
        request = RequestFacts._make(row[: -len(CLASS_COSTS)])
        size = sizes[request.number] = request.context_size
        if request.inherited:
            continue
        cacheable += (size or 0) >= CACHEABLE_CONTEXT
        groups[request.at_ms // QUARTER_MS if request.at_ms else None, request.model].append((*row, request.is_priced))
        if request.at_ms:
            times.append(request.at_ms)
        if request.duration_ms is not None:
            work.append((request.at_ms - request.duration_ms if request.at_ms else 0, request.duration_ms))
    uses = {key: _figures(list(zip(*group, strict=True))) for key, group in groups.items()}
    return RequestBlock(sizes, cacheable, work, [min(times), max(times)] if times else [], uses)


def _figures(columns: list[tuple[Any, ...]]) -> Figures:
    priced = columns[-1]
    return Figures._make([len(priced), priced.count(False), *(known_sum(columns[index]) for index in _SUMMED)])


# A price changes these and not the digest.
_VARIATION = " + ".join(
    [
        "CASE WHEN inherited THEN 1 ELSE 0 END",
        *(
            f"COALESCE({name} + 1, 0) * {weight}"
            for name, weight in zip(CLASS_COSTS, (2, 1009, 10007, 100003), strict=True)
        ),
    ]
)
_REQUESTS = Summariser(Request, _COLUMNS, _VARIATION, _summarise)
