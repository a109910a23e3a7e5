"""Paging for rankings that the database computes, whose rows have no id for a cursor to name."""

from collections.abc import Callable, Iterable
from typing import Any

from apps.core.paging import Paging
from apps.lib.errors import Invalid


def page_of_ranking(fetch: Callable[[int, int], Iterable[Any]], paging: Paging) -> dict[str, Any]:
    """`fetch` is given a limit and an offset."""
    cursor = paging.cursor or "0"
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise Invalid("cursor", "Not a cursor from this list. Start again without one.")
    items = list(fetch(paging.limit + 1, int(cursor)))
    more = len(items) > paging.limit
    return {"items": items[: paging.limit], "next": str(int(cursor) + paging.limit) if more else None}
