"""Any model's rows, in a form that is the same for both databases."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from django.apps.registry import Apps
from django.db import connection, models
from django.db.models.functions import Cast

from apps.core.bulk import insert_rows
from apps.upkeep.backup_file import Damaged, Rows

ROWS_PER_FETCH = 100
BATCH_BYTES = 2 * 1024 * 1024
BYTES_PER_VALUE = 16

Model = type[models.Model]

_AS_THEY_ARE = (models.IntegerField, models.BooleanField, models.BinaryField)
_NUL_IN_JSON = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")


def tables_of(apps: Apps) -> dict[str, Model]:
    every = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in every if model._meta.managed and not model._meta.proxy}


def read_rows(model: Model) -> Iterator[Rows]:
    """JSON stays text, which keeps its null apart from SQL's."""
    fields = _fields(model)
    values = [
        Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname
        for field in fields.values()
    ]
    batch, size = [], 0
    for row in model._base_manager.order_by(models.F("pk")).values_list(*values).iterator(ROWS_PER_FETCH):
        batch.append(row)
        size += sum(len(value) if isinstance(value, str | bytes | memoryview) else BYTES_PER_VALUE for value in row)
        if size > BATCH_BYTES:
            yield Rows(model._meta.db_table, list(fields), batch)
            batch, size = [], 0
    if batch:
        yield Rows(model._meta.db_table, list(fields), batch)


def write_rows(model: Model, batch: Rows) -> None:
    fields = _fields(model)
    if set(batch.columns) != fields.keys():
        raise Damaged(f"the columns of {batch.table} are not those of the version that made it")
    converters = [_converter(fields[column]) for column in batch.columns]
    rows = (
        [
            convert(value) if convert and value is not None else value
            for convert, value in zip(converters, row, strict=True)
        ]
        for row in batch.rows
    )
    insert_rows(model, batch.columns, rows)


def _fields(model: Model) -> dict[str, Any]:
    return {str(field.column): field for field in model._meta.local_concrete_fields}


def _converter(field: Any) -> Callable[[Any], Any] | None:
    """SQLite can hold a NUL in text, and PostgreSQL cannot."""
    holds_nul = connection.vendor == "sqlite"
    if field.is_relation:
        return _converter(field.target_field)
    if isinstance(field, _AS_THEY_ARE):
        return None
    if isinstance(field, models.JSONField):
        return None if holds_nul else lambda text: _NUL_IN_JSON.sub(r"\1\\ufffd", text)
    if isinstance(field, models.TextField | models.CharField):
        return None if holds_nul else lambda text: text.replace("\x00", "\ufffd")
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)
