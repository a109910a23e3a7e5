"""Who changed which file. A file is a project's name and a path in it, whichever checkout it was edited in."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec
from django.db.models import Count, F, Max, Q, QuerySet, Subquery, Sum
from ninja import Field

from apps.core.sorting import caseless
from apps.lib.packing import unpack
from apps.lib.paths import below, full_path, normal
from apps.sessions.content import Content
from apps.sessions.models import FileEdit, Session, Step
from apps.stores.calls import Verb, edits_of, target_of, verb_of
from apps.stores.records import Status
from apps.usage.models import ToolUse
from apps.usage.scope import Filters, Scope, Text

MADE = (Status.OK, Status.UNKNOWN)


class FileFilters(Filters):
    q: Text = Field("", description="Part of the path.")
    sort: Literal["last_changed", "edits", "sessions", "failed_edits", "path"] = "last_changed"


class OneFile(Filters):
    path: Text = Field(description="From the top of the repository, if it lies inside.")


@dataclass(frozen=True)
class FileChange:
    edit: FileEdit
    prompt: Step | None  # What was last asked before it.

    @property
    def step(self) -> Step:
        return self.edit.step

    @property
    def session(self) -> Session:
        return self.edit.session

    @property
    def counted(self) -> bool:
        return self.edit.step.status in MADE

    @property
    def diff(self) -> str:
        content = self.step.body.content
        edits = content.edits or edits_of(content.arguments)
        return "\n".join(each.diff for each in edits if self.session.file_path(each.path) == self.edit.path)


@dataclass(frozen=True)
class Mention:
    step: Step
    session: Session
    command: str


def edits_in(scope: Scope, path: str | None = None) -> QuerySet[Any]:
    """Select the edits that the viewer may read, those that failed too."""
    readable = replace(scope.only_readable(), project=None)  # A file's project may not be its session's.
    edits = FileEdit.objects.with_files().filter(readable.of_sessions(), step__inherited=False, step__gone=False)
    edits = edits.filter(readable.in_days("step__at_ms", "session"))
    if scope.project is not None:
        edits = edits.filter(project=scope.project)
    if path is not None:
        edits = edits.filter(Q(path=path) | Q(other_path=path), file_path=path)  # The first is for the indexes.
    return edits


def changed_files(scope: Scope, filters: FileFilters) -> QuerySet[Any, Any]:
    """List the files with an edit that was made or failed. One that was only denied was never touched."""
    edits = edits_in(scope).exclude(step__status__in=[Status.DENIED, Status.CANCELLED])
    if part := filters.q.strip().replace("\\", "/"):
        edits = edits.filter(file_path__icontains=part)
    files: QuerySet[Any, Any] = edits.values("file_path", "project").annotate(**_FILE_SUMS)
    first = caseless("file_path").asc() if filters.sort == "path" else F(filters.sort).desc(nulls_last=True)
    return files.order_by(first, "file_path", "project")


def file_totals(edits: QuerySet[FileEdit]) -> dict[str, Any]:
    people = edits.filter(_IS_MADE).exclude(session__source__owner=None)
    names = people.values_list("session__source__owner__username", flat=True).distinct()
    return {**edits.aggregate(**_FILE_SUMS), "people": sorted(names)}


def history(edits: QuerySet[FileEdit]) -> QuerySet[FileEdit]:
    """Join to the edits what a file's history shows. Page them by `-at_ms`."""
    related = edits.select_related("step__body", "session__source__owner", "session__parent")
    return related.defer("step__body__packed_output").annotate(at_ms=F("step__at_ms"))


def with_prompts(edits: list[FileEdit]) -> list[FileChange]:
    earlier = Step.objects.in_outer_session("session", before="step")
    asked = earlier.asks().order_by("-pk").values("pk")[:1]
    found = FileEdit.objects.filter(pk__in=[edit.pk for edit in edits]).annotate(prompt=Subquery(asked))
    prompt_ids = dict(found.values_list("pk", "prompt"))
    prompts = Step.objects.select_related("body").defer("body__packed_output").in_bulk(set(prompt_ids.values()))
    return [FileChange(edit, prompts.get(prompt_ids.get(edit.pk))) for edit in edits]


def mentions(scope: Scope, path: str) -> list[Mention]:
    """List the shell commands that name the path, newest first. They may have changed the file, or only read it."""
    if not path:
        return []
    commands = _commands_with(scope.only_readable(), path.rpartition("/")[2])
    steps = Step.objects.in_bulk(list(commands)).values()
    sessions = Session.objects.select_related("source__owner", "parent").in_bulk({step.session_id for step in steps})
    found = []
    for step in sorted(steps, key=lambda step: (step.at_ms or 0, step.pk), reverse=True):
        session = sessions[step.session_id]
        if _names(commands[step.pk], path, session):
            found.append(Mention(step, session, commands[step.pk]))
    return found


_IS_MADE = Q(step__status__in=MADE)
_FILE_SUMS = {
    "edits": Count("pk", filter=_IS_MADE),
    "failed_edits": Count("pk", filter=Q(step__status=Status.FAILED)),
    "sessions": Count("session", distinct=True, filter=_IS_MADE),
    "lines_added": Sum("added", filter=_IS_MADE, default=0),
    "lines_removed": Sum("removed", filter=_IS_MADE, default=0),
    "last_changed": Max("step__at_ms", filter=_IS_MADE),
}


def _commands_with(scope: Scope, name: str) -> dict[int, str]:
    """Find the shell commands that hold a file's name, by step id. A step's summary has only their first line."""
    tools = scope.rows(ToolUse).values_list("tool", flat=True).distinct()
    calls = scope.steps().filter(name__in=[tool for tool in tools if verb_of(tool) is Verb.SHELL])
    as_stored = msgspec.json.encode(name)[1:-1]
    commands = {}
    for pk, packed in calls.values_list("pk", "body__packed_content").iterator():
        if as_stored in unpack(packed):
            commands[pk] = target_of(Verb.SHELL, Content.unpacked(packed).arguments)
    return commands


def _names(command: str, path: str, session: Session) -> bool:
    """Whether a command names a path: as `./src/a.py` or in full, but not as `old/src/a.py` or `src/a.pyc`."""
    full = full_path(path, session.root or "")
    spellings = {path, full, full[:1].lower() + full[1:], below(full, normal(session.cwd)) or path}
    pattern = rf"(?<![\w./-])(?:\./)?(?:{'|'.join(map(re.escape, spellings))})(?![\w/-]|\.\w)"
    return any(re.search(pattern, text) for text in (command, command.replace("\\", "/")))
