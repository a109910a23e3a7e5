"""The Changes tab: each file's net diff, or the single edits under the prompts that led to them."""

from bisect import bisect
from collections.abc import Sequence
from itertools import groupby
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Q, Sum
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.lib.text import clean
from apps.sessions.access import visible_session
from apps.sessions.display import shown_steps
from apps.sessions.edited_files import EditedFile, edited_files
from apps.sessions.file_diffs import ALONE, AMONG_OTHERS, file_diffs
from apps.sessions.models import PROMPTS, FileEdit, Session
from apps.sessions.subagents import editing_subagents, subagents_version

EDITS_PER_PAGE = 40
FILES_PER_PAGE = 15


def changes(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    path = clean(request.GET.get("file", ""))
    show = "edits" if request.GET.get("show") == "edits" else ""
    version = subagents_version(session)
    subagents = editing_subagents(session)
    if show:
        listing = _single_edits(session, path, request.GET.get("page"))
    else:
        listing = _net_diffs(session, subagents, path, request.GET.get("page"))
    context = {
        "session": session,
        "tab": "changes",
        "subagents_version": version,
        "path": path,
        "show": show,
        "subagents": subagents,
    }
    return render(request, "sessions/changes.html", context | listing)


def _net_diffs(session: Session, subagents: Sequence[Session], path: str, page_number: str | None) -> dict[str, Any]:
    files = edited_files(session, subagents)
    listed = [file for file in files if not path or path in file.paths]
    page = Paginator(listed, FILES_PER_PAGE).get_page(page_number)
    edits = FileEdit.objects.filter(session__in=[session, *subagents], path__in=[file.path for file in page])
    strays = {edit.path: edit for edit in edits.exclude(other_path=None)}
    diffs = []
    for diff in file_diffs(list(page), ALONE if path else AMONG_OTHERS):
        edit = strays.get(diff.file.path) or FileEdit(path=_last_edited_path(diff.file))
        diffs.append((diff, _file_query(session, edit)))
    return {
        "page": page,
        "noun": "file",
        "files": files,
        "plus": sum(file.plus for file in files),
        "minus": sum(file.minus for file in files),
        "diffs": diffs,
    }


def _last_edited_path(file: EditedFile) -> str:
    """Return the path under which a file has a history: a rename is recorded under the name before it."""
    return file.edits[-1].path if file.edits else file.path


def _single_edits(session: Session, path: str, page_number: str | None) -> dict[str, Any]:
    edits = session.file_edits.all()
    made = Q(pk__in=session.file_edits.made())
    files = edits.values("path").annotate(plus=Sum("added", filter=made), minus=Sum("removed", filter=made))
    listed = (edits.filter(path=path) if path else edits).select_related("step").order_by("path", "step", "pk")
    page = Paginator(listed, EDITS_PER_PAGE).get_page(page_number)
    return {
        "page": page,
        "noun": "edit",
        "files": files.order_by("path"),
        "plus": session.lines_added,
        "minus": session.lines_removed,
        "entries": _entries(session, list(page)),
    }


def _entries(session: Session, edits: Sequence[FileEdit]) -> list[dict[str, Any]]:
    prompts = list(session.steps.filter(PROMPTS, depth=0))
    prompt_ids = [prompt.pk for prompt in prompts]
    steps = [edit.step for edit in edits]
    shown = {each.step.pk: each for each in shown_steps(session, steps)}
    entries = []
    for (path, step_id), (first, *_) in groupby(edits, lambda edit: (edit.path, edit.step_id)):
        passed = bisect(prompt_ids, step_id)
        diffs = [edit.diff for edit in shown[step_id].edits if edit.path == path]
        prompt = prompts[passed - 1] if passed else None
        query = _file_query(session, first)
        entries.append({"path": path, "file_query": query, "prompt": prompt, "shown": shown[step_id], "diffs": diffs})
    return entries


def _file_query(session: Session, edit: FileEdit) -> str:
    """Return the query string that selects the history of an edit's file."""
    query = {"path": edit.other_path or edit.path}
    if project := edit.other_project or session.project:
        query["project"] = project
    return urlencode(query)
