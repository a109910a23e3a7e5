"""The pages' tables as a header and rows for CSV. Money is in dollars there, for spreadsheets."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any, TypeVar

from django.db.models import QuerySet

from apps.core.csv import dollars
from apps.core.times import from_ms
from apps.sessions.models import FileEdit, Session, Step
from apps.usage.figures import Figures
from apps.usage.files import Mention, with_prompts
from apps.usage.models import TOKEN_CLASSES
from apps.usage.price_list import RATE_NAMES, ModelPrice
from apps.usage.report import Report, SessionUse
from apps.usage.scope import person_of
from apps.usage.tools import ToolFigures, described

ROWS_AT_ONCE = 500

T = TypeVar("T")
Table = tuple[Sequence[str], Iterable[Sequence[object]]]

_FIGURES = (
    *("requests", "unpriced_requests", *(f"{name}_tokens" for name in TOKEN_CLASSES), "cache_share"),
    *("recorded_cost_usd", "estimated_cost_usd", *(f"estimated_{name}_usd" for name in TOKEN_CLASSES)),
)
_TOOL = (
    *("name", "server", "calls", "errors", "known_outcomes", "failure_rate", "known_durations"),
    *("p50_ms", "p95_ms", "total_ms", "derived", "commonest_error", "commonest_error_calls"),
)
_FILE = ("project", "path", "edits", "failed_edits", "sessions", "lines_added", "lines_removed")
_SESSION = (
    *("id", "title", "project", "branch", "agent", "prompts", "tool_calls", "tool_errors", "active_ms"),
    *("files_changed", "subagent_count", "requests", "unpriced_requests"),
    *(f"{name}_tokens" for name in TOKEN_CLASSES),
)
_SESSION_COSTS = ("recorded", "estimated", "total")
_STEP = ("at", "person", "session_id", "session_title", "step_key", "status")


def usage_table(report: Report) -> Table:
    return ("day", report.by, *_FIGURES), ((day, group.label, *_cells(sums)) for day, group, sums in report.rows)


def groups_table(report: Report) -> Table:
    return (report.by, *_FIGURES), ((group.label, *_cells(figures)) for group, figures in report.groups.items())


def sessions_table(uses: Iterable[SessionUse]) -> Table:
    rows = ((use.session and use.session.pk, use.title, use.project, use.person, *_cells(use.figures)) for use in uses)
    return ("session_id", "title", "project", "person", *_FIGURES), rows


def session_list_table(sessions: QuerySet[Session], zone: tzinfo) -> Table:
    """The figures are each session's own, except for the total cost, which includes its subagents'."""
    rows = (
        (
            *(person_of(session.source), session.source.kind, *(getattr(session, name) for name in _SESSION)),
            *(moment and moment.astimezone(zone) for moment in (session.started_at, session.ended_at)),
            " ".join(session.model_names),
            *(dollars(getattr(session, f"{name}_cost_microdollars")) for name in _SESSION_COSTS),
        )
        for session in sessions.select_related("source__owner").iterator()
    )
    costs = (f"{name}_cost_usd" for name in _SESSION_COSTS)
    return ("person", "kind", *_SESSION, "started_at", "ended_at", "models", *costs), rows


def prices_table(prices: Iterable[ModelPrice]) -> Table:
    rows = (
        (each.model, each.origin, *(dollars((each.microdollars_per_million or {}).get(name)) for name in RATE_NAMES))
        for each in prices
    )
    return ("model", "origin", *(f"{name}_usd_per_million" for name in RATE_NAMES)), rows


def tools_table(tools: Iterable[ToolFigures]) -> Table:
    return _TOOL, ([getattr(tool, name) for name in _TOOL] for tool in tools)


def calls_table(steps: QuerySet[Step], zone: tzinfo) -> Table:
    calls = (call for some in _chunks(steps.iterator()) for call in described(some))
    rows = (
        (*_step(call.step, call.session, zone), call.step.name, call.step.summary, call.step.duration_ms, call.error)
        for call in calls
    )
    return (*_STEP, "tool", "target", "duration_ms", "error"), rows


def files_table(files: QuerySet[Any, dict[str, Any]], zone: tzinfo) -> Table:
    rows = ((*(file[name] for name in _FILE), _local(file["last_changed"], zone)) for file in files.iterator())
    return (*_FILE, "last_changed_at"), rows


def edits_table(edits: QuerySet[FileEdit], zone: tzinfo) -> Table:
    changes = (change for some in _chunks(edits.iterator()) for change in with_prompts(some))
    rows = (
        (
            *_step(change.edit.step, change.edit.session, zone),
            *(change.edit.added, change.edit.removed, change.prompt and change.prompt.body.content.text, change.diff),
        )
        for change in changes
    )
    return (*_STEP, "lines_added", "lines_removed", "prompt", "diff"), rows


def mentions_table(mentions: Iterable[Mention], zone: tzinfo) -> Table:
    return (*_STEP, "command"), ((*_step(each.step, each.session, zone), each.command) for each in mentions)


def _cells(figures: Figures) -> list[object]:
    counts = [getattr(figures, name) for name in Figures._fields if not name.endswith("microdollars")]
    costs = [dollars(getattr(figures, name)) for name in Figures._fields if name.endswith("microdollars")]
    return [*counts, figures.cache_share and round(figures.cache_share, 4), *costs]


def _step(step: Step, session: Session, zone: tzinfo) -> tuple[object, ...]:
    return _local(step.at_ms, zone), person_of(session.source), session.pk, session.title, step.key, step.status


def _local(time_ms: int | None, zone: tzinfo) -> datetime | None:
    moment = from_ms(time_ms)
    return moment.astimezone(zone) if moment else None


def _chunks(items: Iterator[T]) -> Iterator[list[T]]:
    while some := list(islice(items, ROWS_AT_ONCE)):
        yield some
