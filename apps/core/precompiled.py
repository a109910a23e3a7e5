"""Queries that nearly every request makes. The ORM takes longer to write one than the database takes to run it."""

from collections.abc import Callable
from copy import copy
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")

_FIRST_STAND_IN = 7_070_707_070_707


def precompiled(query: Callable[P, "QuerySet[Any, Row]"]) -> Callable[P, list[Row]]:
    """Writes the query's SQL once, and from then on only fills in the arguments.

    They are positional, and each is an id, a text or a saved object. `query` may only pass them to lookups as they are:
    it runs once, with stand-ins, so it must not look at the clock either. An argument that no database can hold finds
    nothing.
    """

    @cache
    def written(*kinds: Any) -> tuple[Any, Any, str, list[tuple[int | None, Any]]]:
        stand_ins = [_stand_in(kind, _FIRST_STAND_IN + place) for place, kind in enumerate(kinds)]
        rows = query(*stand_ins)  # type: ignore[call-arg]
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, values = compiler.as_sql()
        places = {_plain(each): place for place, each in enumerate(stand_ins)}
        if not places.keys() <= set(values):
            raise TypeError(f"{query.__name__} changes or ignores an argument, so it cannot be precompiled.")
        return rows, compiler, sql, [(places.get(value), value) for value in values]

    @wraps(query)
    def run(*arguments: P.args, **_: P.kwargs) -> list[Row]:
        template, compiler, sql, slots = written(*[each.__class__ for each in cast("tuple[Any, ...]", arguments)])
        values = [fixed if place is None else _plain(arguments[place]) for place, fixed in slots]
        if not all(map(_is_storable, values)):
            return []
        rows, compiler = template.all(), copy(compiler)
        compiler.connection, compiler.as_sql = connections[DEFAULT_DB_ALIAS], lambda: (sql, values)
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)

    return run


def _stand_in(kind: Any, number: int) -> Any:
    return kind(pk=number) if issubclass(kind, Model) else kind(number)


def _plain(argument: Any) -> Any:
    return argument.pk if isinstance(argument, Model) else argument


def _is_storable(value: Any) -> bool:
    return "\0" not in value if isinstance(value, str) else not isinstance(value, int) or abs(value) < 2**63
