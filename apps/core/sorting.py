"""Sorting text regardless of case, in any script and on both databases."""

import unicodedata
from typing import Any

from django.db.backends.signals import connection_created
from django.db.models import Func
from django.db.models.functions import Left
from django.dispatch import receiver

KEY_LENGTH = 100  # A key must fit in a cursor.


def caseless(field: str) -> Left:
    """An expression to sort a text field by."""
    return Left(_Lower(field), KEY_LENGTH)


class _Lower(Func):
    function = "LOWER"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        """SQLite's own LOWER knows only ASCII."""
        return self.as_sql(compiler, connection, function="CASELESS", **context)


@receiver(connection_created)
def _define_function(connection: Any, **_: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("CASELESS", 1, _key, deterministic=True)


def _key(text: str | None) -> str | None:
    """Accents are set apart from their letters, so that é sorts among the e's."""
    return text and unicodedata.normalize("NFD", text.casefold())
