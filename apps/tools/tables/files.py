"""The table of changed files, and those of one file's edits and mentions."""

from collections.abc import Callable
from datetime import tzinfo
from operator import itemgetter
from typing import Any

from django.urls import reverse

from apps.core.tables import Cell, Column, attributes
from apps.core.templatetags.formats import number, shorten, when
from apps.tools.tables.steps import SESSION, local_time, when_column
from apps.usage.views.filter_bar import FilterBar

File = dict[str, Any]  # A row of `changed_files`.


def file_columns(bar: FilterBar, sort: str) -> list[Column]:
    edits_url = reverse("tools:file_edits")

    def edits_of(file: File) -> str:
        return edits_url + bar.filters(project=file["project"], path=file["file_path"])

    def count_column(heading: str, name: str, cell: Callable[[File], Cell]) -> Column:
        fields = {name: itemgetter(name)}
        return Column(heading, fields, cell, numeric=True, label=heading, sorting=bar.sorting(sort, name))

    return [
        Column(
            "Path",
            {"path": itemgetter("file_path")},
            lambda file: Cell(shorten(file["file_path"], 80), edits_of(file)),
            template="tools/cells/path.html",
            sorting=bar.sorting(sort, "path", "ascending"),
        ),
        Column(
            "Project",
            {"project": itemgetter("project")},
            lambda file: Cell(file["project"] or "No project", bar.link(project=file["project"]), css="muted"),
            css="project",
        ),
        Column(
            "Lines",
            {name: _lines(name) for name in ("lines_added", "lines_removed")},
            template="tools/cells/lines.html",
            numeric=True,
            label="Lines",
        ),
        count_column("Edits", "edits", lambda file: Cell(number(file["edits"]), edits_of(file))),
        count_column("Failed", "failed_edits", _failed_edits),
        count_column("Sessions", "sessions", lambda file: Cell(number(file["sessions"]))),
        Column(
            "Last change",
            {"last_changed_at": lambda file: local_time(file["last_changed"], bar.scope.zone)},
            lambda file: Cell(when(file["last_changed"])),
            numeric=True,
            css="muted last-changed",
            sorting=bar.sorting(sort, "last_changed"),
        ),
    ]


def edit_columns(zone: tzinfo) -> list[Column]:
    """List the CSV's columns for `FileChange`s. The diff is first, where its lines need no escaping."""
    outcome = attributes("counted", status="step.status", lines_added="edit.added", lines_removed="edit.removed")
    return [
        Column("Diff", attributes("diff")),
        when_column(zone),
        SESSION,
        Column("Outcome", outcome),
        Column("Prompt", {"prompt": lambda change: change.prompt and change.prompt.body.content.text}),
    ]


def mention_columns(zone: tzinfo) -> list[Column]:
    heading = "Command, which may have changed the file or only read it"
    command = Column(
        heading, attributes("command", status="step.status"), template="tools/cells/command.html", css="text"
    )
    return [command, SESSION, when_column(zone)]


def _lines(name: str) -> Callable[[File], int | None]:
    """Make the getter of a count of lines, which is unknown for edits with no line on record."""
    return lambda file: file[name] if file["lines_added"] or file["lines_removed"] else None


def _failed_edits(file: File) -> Cell:
    return Cell(number(file["failed_edits"]), css="bad" if file["failed_edits"] else "muted")
