"""The columns of the session list, for its headings and its CSV. `sessions/cells.jinja` draws their cells."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, tzinfo

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.module_loading import import_string

from apps.accounts.models import User
from apps.core.csv import csv_response, dollars
from apps.core.tables import Column, Fields, Table, attributes, batches_of
from apps.sessions.briefs import CSV_FIELDS, briefs_of, csv_values
from apps.sessions.filters import signals_of
from apps.sessions.models import Session


def list_columns(zone: tzinfo) -> dict[str, Column]:
    """Each under the sort that a first click on its heading gives."""
    session = {
        **attributes("id", "title"),
        "signals": lambda session: " ".join(signals_of(session)),
        **attributes("project", "branch", "folder", kind="source.kind"),
        **attributes("agent", "is_subagent", "files_changed"),
        **{name: _lines(name) for name in ("lines_added", "lines_removed")},
        **attributes("subagent_count", "archived"),
    }
    cost = {
        "total_cost_usd": lambda session: dollars(session.total_cost_microdollars),
        **attributes("total_cost_is_estimate"),
    }
    return {
        "title": Column("Session", session),
        "person": Column("Person", {"person": lambda session: session.source.owner and session.source.owner.username}),
        "-steps": Column("Shape", attributes(steps="step_count")),
        "-failed": Column("Failed", attributes("tool_errors", "tool_calls"), numeric=True),
        "-active": Column("Working", attributes("active_ms"), numeric=True),
        "-cost": Column("Cost", cost, numeric=True),
        "-recent": Column("Updated", {"updated_at": lambda session: _local(session.active_at, zone)}, numeric=True),
    }


def list_csv(sessions: QuerySet[Session], user: User, zone: tzinfo) -> StreamingHttpResponse:
    """The list's columns, and after them each session's own figures and its outcome, for which the page has no room."""

    def table_of(some: Sequence[Session]) -> Table:
        added = [import_string(path)(some) for path in import_string("config.parts.LIST_COLUMNS")]
        added += [Column("", _own_figures(zone)), Column("", _outcomes(some, user))]
        return Table([*list_columns(zone).values(), *added], some)

    def rows() -> Iterator[list[object]]:
        for some in batches_of(sessions.select_related("source__owner")):
            yield from table_of(some).csv_rows()

    return csv_response("sessions.csv", table_of([]).csv_header(), rows())


def _own_figures(zone: tzinfo) -> Fields:
    return {
        **attributes("prompts", "requests", "unpriced_requests"),
        **attributes("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"),
        "started_at": lambda session: _local(session.started_at, zone),
        "ended_at": lambda session: _local(session.ended_at, zone),
        "models": lambda session: " ".join(session.model_names),
        "recorded_cost_usd": lambda session: dollars(session.recorded_cost_microdollars),
        "estimated_cost_usd": lambda session: dollars(session.estimated_cost_microdollars),
    }


def _outcomes(sessions: Sequence[Session], user: User) -> Fields:
    briefs = briefs_of([session.pk for session in sessions], user)
    values = {session.pk: csv_values(briefs.get(session.pk)) for session in sessions}

    def field(name: str) -> Callable[[Session], object]:
        return lambda session: values[session.pk][name]

    return {name: field(name) for name in CSV_FIELDS}


def _lines(name: str) -> Callable[[Session], int | None]:
    """Where the store holds no diffs, the number is unknown."""
    return lambda session: getattr(session, name) if session.lines_added or session.lines_removed else None


def _local(moment: datetime | None, zone: tzinfo) -> datetime | None:
    return moment and moment.astimezone(zone)
