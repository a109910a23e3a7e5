"""The columns of the list and of a finding's occurrences, for the pages and their CSV."""

from urllib.parse import urlencode

from django.urls import reverse

from apps.core.csv import dollars
from apps.core.tables import Cell, Column, attributes
from apps.core.templatetags.formats import UNKNOWN, duration, number, when
from apps.findings.evidence import Evidence
from apps.findings.listing import Row, Selection
from apps.findings.models import Kind


def finding_columns(selection: Selection) -> list[Column]:
    def sessions_cell(row: Row) -> Cell:
        filters = {
            "finding": row.finding.pk,
            "project": selection.project,
            "from": selection.first,
            "to": selection.last,
        }
        query = urlencode({name: value for name, value in filters.items() if value is not None})
        return Cell(number(row.sessions), f"{session_list}?{query}" if row.sessions else "")

    session_list = reverse("sessions:list")
    facts = {
        **attributes("title", "state", "occurrences", "refused", "lost_ms", id="finding.pk", kind="finding.kind"),
        "lost_dollars": lambda row: dollars(row.lost_microdollars),
        "assignee": lambda row: row.finding.assignee,
    }
    times = attributes("first_at", "last_at")
    return [
        Column("Finding", facts, template="findings/_name_cell.html", css="finding-name"),
        Column("Sessions", attributes("sessions"), sessions_cell, numeric=True, label="Sessions"),
        Column("People", attributes("people"), lambda row: Cell(number(row.people)), numeric=True, label="People"),
        Column("Last seen", times, lambda row: Cell(when(row.last_at)), numeric=True, wide_only=True),
        Column("Trend", {}, template="findings/_strip.html", css="trend-cell"),
    ]


def occurrence_columns(row: Row) -> list[Column]:
    what = attributes("what", "cause", "said", refused="occurrence.was_refused", step_key="step.key")
    session = attributes(session_id="occurrence.session_id", session="occurrence.session.title")
    columns = [
        Column("What happened", what, template="findings/_what_cell.html", css="what"),
        Column("Session", session, _session_cell, css="in-session"),
        Column("Person", attributes("person"), lambda each: Cell(each.person or UNKNOWN)),
        Column("When", attributes(at="occurrence.at"), lambda each: Cell(when(each.occurrence.at)), numeric=True),
    ]
    if row.finding.kind in (Kind.FAILURE, Kind.WASTE):
        lost = {
            **attributes(lost_ms="occurrence.lost_ms"),
            "lost_dollars": lambda each: dollars(each.occurrence.lost_microdollars),
            "worked_afterwards": lambda each: each.worked,
        }
        columns.append(Column("Lost", lost, _lost_cell, numeric=True, label="Lost"))
    return columns


def _session_cell(evidence: Evidence) -> Cell:
    return Cell(evidence.occurrence.session.title, evidence.url, css="clip")


def _lost_cell(evidence: Evidence) -> Cell:
    return Cell(duration(evidence.occurrence.lost_ms, True))
