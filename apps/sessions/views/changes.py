"""The Changes tab: a session's diffs by file, each under the prompt that led to it."""

from bisect import bisect
from collections.abc import Sequence
from itertools import groupby
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Count, Q, Sum
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.lib.text import clean
from apps.sessions.access import visible_session
from apps.sessions.display import shown_steps
from apps.sessions.models import PROMPTS, FileEdit, Session
from apps.sessions.subagents import editing_subagents, subagents_version

EDITS_PER_PAGE = 40


def changes(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    path = clean(request.GET.get("file", ""))
    version = subagents_version(session)
    edits = session.file_edits.all()
    made = Q(pk__in=session.file_edits.made())
    files = edits.values("path").annotate(
        plus=Sum("added", filter=made), minus=Sum("removed", filter=made), edits=Count("pk")
    )
    listed = (edits.filter(path=path) if path else edits).select_related("step").order_by("path", "step", "pk")
    page = Paginator(listed, EDITS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "session": session,
        "tab": "changes",
        "subagents_version": version,
        "page": page,
        "path": path,
        "files": files.order_by("path"),
        "entries": _entries(session, list(page)),
        "subagents": editing_subagents(session),
    }
    return render(request, "sessions/changes.html", context)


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
