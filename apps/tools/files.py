"""Who changed which file. A file is a project's name and a path in it, whichever checkout it was edited in."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from django.db import connection
from django.db.models import Count, F, Max, OuterRef, Q, QuerySet, Subquery, Sum
from ninja import Field

from apps.core.sorting import caseless
from apps.lib.packing import unpack
from apps.sessions.content import Content
from apps.sessions.ids import MAX_NUMBER, NUMBER_BITS
from apps.sessions.models import Body, FileEdit, Session, Step
from apps.sessions.projects import project_path
from apps.stores.calls import Verb, edits_of, target_of, verb_of
from apps.stores.records import Kind, Status
from apps.usage.models import ToolUse
from apps.usage.scope import Filters, Scope, Text

MADE = (Status.OK, Status.UNKNOWN)


class FileFilters(Filters):
    q: Text = Field("", description="Part of the path.")
    sort: Literal["last_changed", "edits", "sessions", "failed_edits", "path"] = "last_changed"


class OneFile(Filters):
    path: Text = Field(description="Relative to the project, if it lies inside.")


@dataclass(frozen=True)
class Change:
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
        content, cwd = self.edit.step.body.content, self.edit.session.cwd
        edits = content.edits or edits_of(content.arguments)
        return "\n".join(each.diff for each in edits if project_path(each.path, cwd) == self.edit.path)


@dataclass(frozen=True)
class Mention:
    step: Step
    session: Session
    command: str


def edits_in(scope: Scope, path: str | None = None) -> QuerySet[FileEdit]:
    """Those that failed too."""
    edits = FileEdit.objects.filter(scope.only_readable().of_sessions(), step__inherited=False, step__gone=False)
    edits = edits.filter(scope.in_days("step__at_ms", "session"))
    return edits if path is None else edits.filter(path=path)


def changed_files(scope: Scope, filters: FileFilters) -> QuerySet[Any, Any]:
    edits = edits_in(scope).filter(path__icontains=filters.q.strip()) if filters.q.strip() else edits_in(scope)
    files = edits.values("path", project=F("session__project")).annotate(**_FILE_SUMS)
    first = caseless("path").asc() if filters.sort == "path" else F(filters.sort).desc(nulls_last=True)
    return files.order_by(first, "path", "project")


def file_totals(edits: QuerySet[FileEdit]) -> dict[str, Any]:
    people = edits.filter(_IS_MADE).exclude(session__source__owner=None)
    names = people.values_list("session__source__owner__username", flat=True).distinct()
    return {**edits.aggregate(**_FILE_SUMS), "people": sorted(names)}


def history(edits: QuerySet[FileEdit]) -> QuerySet[FileEdit]:
    """To be paged by `-at_ms`."""
    related = edits.select_related("step__body", "session__source__owner", "session__parent")
    return related.defer("step__body__packed_output").annotate(at_ms=F("step__at_ms"))


def with_prompts(edits: list[FileEdit]) -> list[Change]:
    earlier = Step.objects.filter(pk__lt=OuterRef("step"), pk__gt=OuterRef("session") * (1 << NUMBER_BITS))
    asked = earlier.filter(kind__in=(Kind.PROMPT, Kind.TASK, Kind.COMMAND)).order_by("-pk").values("pk")[:1]
    found = FileEdit.objects.filter(pk__in=[edit.pk for edit in edits]).annotate(prompt=Subquery(asked))
    prompt_ids = dict(found.values_list("pk", "prompt"))
    prompts = Step.objects.select_related("body").defer("body__packed_output").in_bulk(set(prompt_ids.values()))
    return [Change(edit, prompts.get(prompt_ids.get(edit.pk))) for edit in edits]


def mentions(scope: Scope, path: str) -> list[Mention]:
    """The shell commands that name the path, newest first. They may have changed the file, or only read it."""
    scope = scope.only_readable()
    commands = _commands_with(scope, path.rpartition("/")[2]) if path else {}
    steps = Step.objects.alias(owner=F("id").bitrightshift(NUMBER_BITS)).filter(scope.in_days("at_ms", "owner"))
    found = list(steps.in_bulk(list(commands)).values())
    sessions = Session.objects.select_related("source__owner", "parent").in_bulk({step.session_id for step in found})
    found.sort(key=lambda step: (step.at_ms or 0, step.pk), reverse=True)
    named = (Mention(step, sessions[step.session_id], commands[step.pk]) for step in found)
    return [mention for mention in named if _names(mention.command, path, mention.session.cwd)]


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
    """A step's summary holds only a command's first line, so this reads the arguments themselves."""
    tools = [
        tool for tool in scope.rows(ToolUse).values_list("tool", flat=True).distinct() if verb_of(tool) is Verb.SHELL
    ]
    if not tools:
        return {}
    sessions, values = scope.sessions().values_list("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"""WITH chosen (id) AS ({sessions})
            SELECT step.id, body.packed_content FROM chosen
            CROSS JOIN {Step._meta.db_table} step CROSS JOIN {Body._meta.db_table} body
            WHERE step.id BETWEEN chosen.id << {NUMBER_BITS} AND (chosen.id << {NUMBER_BITS}) + {MAX_NUMBER}
                AND body.id = step.id AND NOT step.inherited AND NOT step.gone
                AND step.name IN ({", ".join(["%s"] * len(tools))})""",
            [*values, *tools],
        )
        as_stored = msgspec.json.encode(name)[1:-1]
        hits = [(pk, packed) for pk, packed in cursor if as_stored in unpack(packed)]
    return {pk: target_of(Verb.SHELL, Content.unpacked(packed).arguments) for pk, packed in hits}


def _names(command: str, path: str, cwd: str) -> bool:
    """`src/a.py` is named by `./src/a.py` and by its absolute path, but not by `old/src/a.py` or `src/a.pyc`."""
    folder = re.escape(cwd.replace("\\", "/").rstrip("/"))
    pattern = rf"(?<![\w./-])(?:\./|{folder}/)?{re.escape(path)}(?![\w/-]|\.\w)"
    return any(re.search(pattern, text) for text in (command, command.replace("\\", "/")))
