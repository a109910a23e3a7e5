"""Masking one column of some rows."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet

from apps.core.bulk import in_batches


def remask_column(rows: QuerySet[Any], column: str, mask: Callable[[Any], Any]) -> None:
    """Only a row that changes is written."""
    for ids in in_batches(list(rows.values_list("pk", flat=True))):
        for pk, value in rows.filter(pk__in=ids).values_list("pk", column):
            hidden = mask(value)
            if hidden != value:
                rows.filter(pk=pk).update(**{column: hidden})
