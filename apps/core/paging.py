"""Cursor paging. A cursor names the last row seen, so rows that arrive meanwhile shift nothing."""

import base64
import json
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import F, Model, Q, QuerySet
from django.http import HttpRequest
from ninja import Field, Schema

from apps.lib.errors import Invalid

T = TypeVar("T")
M = TypeVar("M", bound=Model)


class Paging(Schema):
    limit: int = Field(50, ge=1, le=500)
    cursor: str | None = Field(None, max_length=2000, description="The `next` of the page before.")


class Page(Schema, Generic[T]):
    items: list[T]
    next: str | None


def paging_of(request: HttpRequest, limit: int = 50) -> Paging:
    """For a page, whose size is not the reader's choice."""
    try:
        return Paging(limit=limit, cursor=request.GET.get("cursor") or None)
    except ValueError:
        raise _bad_cursor() from None


def ordered(rows: QuerySet[M], order: str) -> QuerySet[M]:
    """By one field, descending with a leading `-`; unknown values last, ties by id."""
    name = order.removeprefix("-")
    # PostgreSQL leaves an index unused if told where to put nulls, even of a column that has none.
    never_null = name == "pk" or any(each.name == name and not each.null for each in rows.model._meta.fields)
    nulls_last = None if never_null else True
    if order.startswith("-"):
        return rows.order_by(F(name).desc(nulls_last=nulls_last), "-pk")
    return rows.order_by(F(name).asc(nulls_last=nulls_last), "pk")


def page_of(rows: QuerySet[M], paging: Paging, order: str = "pk") -> dict[str, Any]:
    field = order.removeprefix("-")
    if paging.cursor:
        try:
            rows = rows.filter(_after(order, *_decode(paging.cursor)))
        except (ValueError, TypeError, OverflowError, ValidationError):
            raise _bad_cursor() from None
    items = list(ordered(rows, order)[: paging.limit + 1])
    if len(items) <= paging.limit:
        return {"items": items, "next": None}
    last = items[paging.limit - 1]
    return {"items": items[: paging.limit], "next": _encode([getattr(last, field), last.pk])}


def _after(order: str, value: Any, pk: Any) -> Q:
    """Select the rows that `ordered` puts after the one with this value and id."""
    field = order.removeprefix("-")
    beyond = "lt" if order.startswith("-") else "gt"
    later_id = Q(**{f"pk__{beyond}": int(pk)})
    is_unknown = Q(**{f"{field}__isnull": True})
    if field == "pk":
        return later_id
    if value is None:
        return is_unknown & later_id
    return Q(**{f"{field}__{beyond}": value}) | (Q(**{field: value}) & later_id) | is_unknown


def page_of_list(items: Sequence[T], paging: Paging) -> dict[str, Any]:
    """For results that are computed whole, such as a report."""
    start = _decode(paging.cursor) if paging.cursor else 0
    if type(start) is not int or start < 0:
        raise _bad_cursor()
    end = start + paging.limit
    return {"items": items[start:end], "next": _encode(end) if end < len(items) else None}


def _encode(value: Any) -> str:
    return base64.urlsafe_b64encode(json.dumps(value, default=str).encode()).decode().rstrip("=")


def _decode(cursor: str) -> Any:
    try:
        return json.loads(base64.urlsafe_b64decode(cursor + "=="))
    except (ValueError, RecursionError):
        raise _bad_cursor() from None


def _bad_cursor() -> Invalid:
    return Invalid("cursor", "Not a cursor from this list. Start again without one.")
