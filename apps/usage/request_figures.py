"""A session's token and cost figures, and their rollup by quarter hour, model and service tier."""

from collections.abc import Sequence

from apps.core.bulk import select
from apps.sessions.ids import id_range
from apps.sessions.models import Session
from apps.usage.figures import Figures
from apps.usage.ledger import CLASS_COSTS, RequestFacts
from apps.usage.models import QUARTER_MS, ModelUse, quarter_of

CACHEABLE_CONTEXT = 4_096  # Providers do not cache shorter prompts.
REQUESTS_TO_EXPECT_READS = 5

_NOT_RECORDED = "recorded_cost_microdollars IS NULL AND NOT cost_included"
_COUNTS = {
    "requests": "COUNT(*)",
    "unpriced_requests": f"COUNT(*) FILTER (WHERE {_NOT_RECORDED} AND estimated_cost_microdollars IS NULL)",
    "unpriced_web_searches": (
        f"SUM(CASE WHEN {_NOT_RECORDED} AND web_search_cost_microdollars IS NULL THEN web_searches ELSE 0 END)"
    ),
}
_FIGURES = ", ".join(_COUNTS.get(name, f"SUM({name})") for name in Figures._fields)
_USES = f"""
    SELECT COALESCE(NULLIF(at_ms, 0) / {QUARTER_MS}, %s), model, tier, {_FIGURES}
    FROM usage_request WHERE id BETWEEN %s AND %s AND NOT inherited GROUP BY 1, 2, 3
"""
_ONLY_IN_ROLLUPS = (*CLASS_COSTS, "web_searches", "unpriced_web_searches")


def refresh_usage(session: Session, requests: Sequence[RequestFacts]) -> None:
    """Roll up the session's own requests, and set its figures. Its start must be set; the caller saves it."""
    uses = {}
    for quarter, model, tier, *sums in select(_USES, [quarter_of(None, session), *id_range(session.pk)]):
        uses[quarter, model, tier] = Figures.of(sums)
    ModelUse.replace_rows(session, ("quarter", "model", "tier", *Figures._fields), [key + uses[key] for key in uses])
    totals = Figures.total(list(uses.values()))
    for name, value in totals._asdict().items():
        if name not in _ONLY_IN_ROLLUPS:
            setattr(session, name, value)
    session.model_names = sorted({model for _, model, _ in uses if model})
    session.no_cache_reads = totals.cache_read_tokens == 0 and _should_read_the_cache(totals, requests)


def _should_read_the_cache(totals: Figures, requests: Sequence[RequestFacts]) -> bool:
    """A model that has no price and writes no cache, such as a local one, has no cache to miss."""
    if not totals.cache_write_tokens and not totals.estimated_cost_microdollars:
        return False
    sizes = [request.context_size or 0 for request in requests if not request.inherited]
    return sum(size >= CACHEABLE_CONTEXT for size in sizes) >= REQUESTS_TO_EXPECT_READS
