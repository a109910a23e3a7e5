"""One description of a table, from which both its page (`core/_table.html`) and its CSV are made."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from django.db.models import Model, QuerySet
from django.http import StreamingHttpResponse

from apps.core.bulk import IDS_PER_QUERY
from apps.core.csv import csv_response

M = TypeVar("M", bound=Model)
Fields = Mapping[str, Callable[[Any], object]]


class Cell(NamedTuple):
    text: str
    link: str = ""
    title: str = ""
    css: str = ""


class Sorting(NamedTuple):
    link: str  # To the table as sorted by this column.
    order: str  # Ascending or descending if it is so sorted now, and else empty.


@dataclass(frozen=True)
class Column:
    heading: str
    fields: Fields  # Each fact that its cell shows, exactly, under its name in the CSV.
    cell: Callable[[Any], Cell] | None = None
    template: str = ""  # Draws a cell from `row`, where a `Cell` is too plain.
    numeric: bool = False
    wide_only: bool = False
    css: str = ""  # Of its cells.
    label: str = ""  # Beside its cells on a phone, where there are no headings.
    sorting: Sorting | None = None

    @property
    def classes(self) -> str:
        names = {"num": self.numeric, "wide-only": self.wide_only, self.css: bool(self.css)}
        return " ".join(name for name, applies in names.items() if applies)


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Iterable[Any]  # A page's worth for the page, and all of them for the CSV.

    def drawn_rows(self) -> Iterator[tuple[Any, list[tuple[Column, Cell | None]]]]:
        for row in self.rows:
            yield row, [(column, column.cell(row) if column.cell else None) for column in self.columns]

    def csv_header(self) -> list[str]:
        return list(self._fields())

    def csv_rows(self) -> Iterator[list[object]]:
        getters = self._fields().values()
        return ([value_of(row) for value_of in getters] for row in self.rows)

    def download(self, name: str) -> StreamingHttpResponse:
        return csv_response(f"{name}.csv", self.csv_header(), self.csv_rows())

    def _fields(self) -> Fields:
        """A fact that two columns show is given once."""
        return {name: value_of for column in self.columns for name, value_of in column.fields.items()}


def batches_of(rows: QuerySet[M]) -> Iterator[list[M]]:
    """For a CSV of any length whose rows need further queries."""
    waiting = rows.iterator()
    while some := list(islice(waiting, IDS_PER_QUERY)):
        yield some


def attributes(*names: str, **paths: str) -> Fields:
    """Fields that are attributes of the row: under their own names, or at a dotted path."""
    return {name: attrgetter(path) for name, path in {**{name: name for name in names}, **paths}.items()}
