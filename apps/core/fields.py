from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

if TYPE_CHECKING:
    _BigInteger = models.BigIntegerField[int, int]
else:
    _BigInteger = models.BigIntegerField


class RowIdField(_BigInteger):
    """A 64-bit key that we assign. SQLite orders a table by it, with no second index, only if its type is INTEGER."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str | None:
        return "integer" if connection.vendor == "sqlite" else super().db_type(connection)


class EpochMs(models.Func):
    """A datetime as epoch milliseconds, for where making thousands of datetimes would be most of the work."""

    template = "floor(extract(epoch FROM %(expressions)s) * 1000)::bigint"
    output_field = models.BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "CAST(round((julianday(%(expressions)s) - 2440587.5) * 86400000) AS integer)"
        return self.as_sql(compiler, connection, template=template, **context)
