"""Tables of tokens and cost: by day, by group, by token class and by session."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any, NamedTuple

from django.template.defaultfilters import date as format_date

from apps.core.csv import dollars
from apps.core.tables import Cell, Column, Fields, Table, attributes
from apps.core.templatetags.formats import compact, money, number, percent
from apps.usage.chart import RECORDED
from apps.usage.figures import Figures
from apps.usage.models import COST_CLASSES, TOKEN_CLASSES
from apps.usage.report import Group, Report, Row, SessionUse

Link = Callable[[Any], str]  # From a row to an address, or to nothing.


class DayRow(NamedTuple):
    day: date | None
    figures: Figures


class GroupRow(NamedTuple):
    group: Group
    figures: Figures
    colour: str | None


class ClassRow(NamedTuple):
    key: str | None
    label: str
    tokens: int | None
    cost: int | None
    day: date | None = None


def _no_link(row: Any) -> str:
    return ""


def days_table(report: Report, *, newest_first: bool, explained: Link = _no_link, sessions: Link = _no_link) -> Table:
    def day_cell(row: DayRow) -> Cell:
        return Cell(format_date(row.day, "D j M Y") or "No date", explained(row))

    columns = [Column("Day", attributes("day"), day_cell), *_figure_columns(report.totals, sessions)]
    rows = [DayRow(day, figures) for day, figures in report.days().items()]
    return Table(columns, rows[::-1] if newest_first else rows)


def groups_table(report: Report, heading: str, colours: dict[Group, str], narrowed: Link, sessions: Link) -> Table:
    name = Column(
        heading,
        {report.by: lambda row: row.group.label},
        lambda row: Cell(row.group.label, narrowed(row), css=row.colour or "series-other"),
        template="usage/cells/series.html",
    )
    rows = [GroupRow(group, figures, colours.get(group)) for group, figures in report.groups.items()]
    return Table([name, *_figure_columns(report.totals, sessions)], rows)


def classes_table(report: Report, sessions_link: str) -> Table:
    return Table(_class_columns(sessions_link), _class_rows(report.totals))


def sessions_table(uses: Iterable[SessionUse], totals: Figures | None = None) -> Table:
    fields = {"session_id": lambda use: use.session and use.session.pk, **attributes("title", "person", "project")}
    name = Column("Session, with its subagents", fields, template="usage/cells/session_use.html", css="text")
    return Table([name, *_figure_columns(totals or Figures(), _no_link)], uses)


def daily_groups_table(report: Report) -> Table:
    """What the chart is drawn from, and what `tracedesk usage --csv` prints, whose order of columns is fixed."""
    counts = [name for name in Figures._fields if not name.endswith("microdollars")]
    fields = {
        **attributes("day"),
        report.by: lambda row: row.group.label,
        **attributes(**{name: f"figures.{name}" for name in counts}),
        "cache_share": _cache_share,
        **_RECORDED,
        **_ESTIMATED,
        **{f"estimated_{name}_usd": _in_dollars(f"{name}_cost_microdollars") for name in COST_CLASSES},
        "cost_usd": _in_dollars("cost"),
    }
    return Table([Column("", fields)], report.rows)


def daily_classes_table(report: Report) -> Table:
    """What the chart of token classes is drawn from."""
    rows = [row for day, figures in report.days().items() for row in _class_rows(figures, day)]
    return Table([Column("Day", attributes("day")), *_class_columns("")], rows)


def _figure_columns(totals: Figures, sessions: Link) -> list[Column]:
    """For rows that have `figures`. `sessions` leads to the sessions behind them."""
    requests = Column(
        "Requests",
        attributes(requests="figures.requests"),
        lambda row: Cell(number(row.figures.requests), sessions(row)),
        numeric=True,
        label="Requests",
    )
    cache_share = Column(
        "Cache share",
        {"cache_share": _cache_share},
        lambda row: Cell(percent(row.figures.cache_share)),
        numeric=True,
        label="Cached",
    )
    return [requests, *map(_token_column, TOKEN_CLASSES), cache_share, *_cost_columns(totals, sessions)]


def _token_column(name: str) -> Column:
    def cell(row: Row) -> Cell:
        count = getattr(row.figures, f"{name}_tokens")
        return Cell(compact(count), title=number(count))

    fields = attributes(**{f"{name}_tokens": f"figures.{name}_tokens"})
    if name == "output":
        return Column("Output", fields, cell, numeric=True, label="Output")
    return Column(TOKEN_CLASSES[name], fields, cell, numeric=True, wide_only=True)


def _cost_columns(totals: Figures, sessions: Link) -> list[Column]:
    """Recorded and estimated cost have columns where there are both. Otherwise the cost's `~` tells which it is."""
    cost = Column(
        "Cost",
        {
            **_RECORDED,
            **_ESTIMATED,
            "cost_usd": _in_dollars("cost"),
            **attributes(unpriced_requests="figures.unpriced_requests"),
        },
        lambda row: Cell(money(row.figures.cost, row.figures.is_estimate), sessions(row)),
        template="usage/cells/cost.html",
        numeric=True,
        label="Cost",
    )
    if totals.recorded_cost_microdollars is None or not totals.is_estimate:
        return [cost]

    def recorded(row: Row) -> Cell:
        return Cell(money(row.figures.recorded_cost_microdollars))

    def estimated(row: Row) -> Cell:
        return Cell(money(row.figures.estimated_cost_microdollars, estimated=True))

    return [
        Column("Recorded", _RECORDED, recorded, numeric=True, wide_only=True),
        Column("Estimated", _ESTIMATED, estimated, numeric=True, wide_only=True),
        cost,
    ]


def _class_columns(sessions_link: str) -> list[Column]:
    return [
        Column(
            "Class",
            {"class": lambda row: row.label},
            lambda row: Cell(row.label, css=f"series-{row.key}"),
            template="usage/cells/series.html",
        ),
        Column("Tokens", attributes("tokens"), lambda row: Cell(number(row.tokens), sessions_link), numeric=True),
        Column(
            "Cost",
            {"cost_usd": lambda row: dollars(row.cost)},
            lambda row: Cell(money(row.cost, estimated=row.key != RECORDED.key)),
            numeric=True,
        ),
    ]


def _class_rows(figures: Figures, day: date | None = None) -> list[ClassRow]:
    """A recorded cost cannot be split by class. It has a row of its own, so that the costs add up."""
    tokens = figures.tokens or {}
    estimates = figures.estimates or {}
    rows = [ClassRow(name, label, tokens.get(name), estimates.get(name), day) for name, label in TOKEN_CLASSES.items()]
    if searching := estimates.get("web_search"):
        rows.append(ClassRow("web_search", COST_CLASSES["web_search"], None, searching, day))
    if figures.recorded_cost_microdollars is not None:
        rows.append(ClassRow(*RECORDED, None, figures.recorded_cost_microdollars, day))
    return rows


def _cache_share(row: Row) -> float | None:
    share = row.figures.cache_share
    return share and round(share, 4)


def _in_dollars(name: str) -> Callable[[Row], object]:
    return lambda row: dollars(getattr(row.figures, name))


_RECORDED: Fields = {"recorded_cost_usd": _in_dollars("recorded_cost_microdollars")}
_ESTIMATED: Fields = {"estimated_cost_usd": _in_dollars("estimated_cost_microdollars")}
