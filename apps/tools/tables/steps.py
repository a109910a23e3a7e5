"""The columns of rows that stand for one step of a session."""

from datetime import datetime, tzinfo

from apps.core.tables import Cell, Column, Sorting, attributes
from apps.core.templatetags.formats import when
from apps.core.times import from_ms
from apps.usage.scope import person_of

SESSION = Column(
    "Session",
    {
        **attributes(session_id="session.pk", session_title="session.title", step_key="step.key"),
        "person": lambda row: person_of(row.session.source),
        **attributes(project="session.project"),
    },
    template="tools/cells/in_session.html",
    css="text",
)


def when_column(zone: tzinfo, sorting: Sorting | None = None) -> Column:
    fields = {"at": lambda row: local_time(row.step.at_ms, zone)}
    return Column("When", fields, lambda row: Cell(when(row.step.at_ms)), numeric=True, css="muted", sorting=sorting)


def local_time(time_ms: int | None, zone: tzinfo) -> datetime | None:
    moment = from_ms(time_ms)
    return moment.astimezone(zone) if moment else None
