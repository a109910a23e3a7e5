from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, Subquery
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.checkpoints.models import Checkpoint
from apps.core.templatetags.formats import counted
from apps.lib.errors import Invalid
from apps.sessions.models import Session
from apps.sources.access import wholly_visible_source, why_read_only
from apps.stores.formats.tinyagents import FORMAT
from apps.stores.formats.tinyagents.operations import Removal, list_checkpoints
from apps.stores.formats.tinyagents.web import editing
from apps.writeback.access import writable_session
from apps.writeback.forms import first_input
from apps.writeback.native_ids import written_session
from apps.writeback.operation import Operation
from apps.writeback.views.answers import confirmation_page, finished, form_page, posted

THREADS_PER_PAGE = 50


class CopyThreadForm(forms.Form):
    native_id = forms.CharField(label="Id of the copy", widget=first_input())
    append = forms.BooleanField(label="If that thread has checkpoints, append to them", required=False)


@require_safe
def thread_list(request: SignedInRequest, source_id: int) -> HttpResponse:
    """List threads by id, since a copy or a fork has the same title as its original."""
    source = wholly_visible_source(request.user, source_id)
    if source.kind != FORMAT.kind:
        raise Http404
    stored = source.sessions.filter(archived=False, replaced=False).order_by("-active_at", "-pk")
    page = Paginator(stored, THREADS_PER_PAGE).get_page(request.GET.get("page"))
    latest = _latest_checkpoints(list(page))
    in_store = Checkpoint.objects.filter(session__in=list(page), gone=False)
    counts = dict(in_store.values_list("session").annotate(Count("pk")))
    context = {
        "source": source,
        "page": page,
        "rows": [(each, latest.get(each.pk), counts.get(each.pk, 0)) for each in page],
        "can_write": not why_read_only(source, request.user),
    }
    return render(request, "tinyagents/threads.html", context)


def copy(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, FORMAT.kind)

    def act(data: dict[str, Any]) -> HttpResponse:
        outcome = editing.copy(session, **data).run(request.user)
        copied = written_session(session.source, data["native_id"])
        done = f"Copied {counted(outcome.result, 'checkpoint')} to this thread, {copied.native_id}."
        return finished(request, outcome, done, _lineage(copied))

    form = CopyThreadForm(posted(request), initial={"native_id": f"{session.native_id}-copy"})
    lead = f"Every checkpoint and pending write is copied within {session.source}, with its lineage."
    context = {"heading": f"Copy the thread {session.native_id}", "lead": lead, "verb": "Copy thread"}
    return form_page(request, form, act, back=_lineage(session), **context)


def delete(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, FORMAT.kind)
    heading = f"Delete the thread {session.native_id}?"
    return _confirm(request, session, editing.delete(session), heading=heading, verb="Delete thread")


def delete_checkpoints(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, FORMAT.kind)
    choices = []
    if "run" in request.GET:
        deletion = editing.delete_checkpoints(session, run_id=request.GET["run"])
    else:
        deletion = editing.delete_checkpoints(session, keys=request.GET.getlist("key"))
        if "key" not in request.GET:
            choices = list_checkpoints(session.source.root, session.native_id)[::-1]
    heading = f"Delete checkpoints of {session.native_id}"
    return _confirm(request, session, deletion, heading=heading, verb="Delete checkpoints", choices=choices)


def prune(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, FORMAT.kind)
    try:
        keep_last = int(request.POST.get("keep_last", request.GET.get("keep_last") or 1))
    except ValueError:
        raise Invalid("keep_last", "It must be a whole number.") from None
    pruning = editing.prune(session, keep_last)
    heading = f"Prune the thread {session.native_id}"
    return _confirm(request, session, pruning, "tinyagents/prune.html", heading=heading, keep_last=max(1, keep_last))


def _confirm(
    request: SignedInRequest,
    session: Session,
    operation: Operation[Removal],
    template: str = "tinyagents/removal.html",
    **context: Any,
) -> HttpResponse:
    def done(removal: Removal) -> str:
        return f"Deleted {counted(len(removal.removed), 'checkpoint')} from the store."

    back = _lineage(session)
    return confirmation_page(request, operation, done=done, then=back, template=template, back=back, **context)


def _latest_checkpoints(sessions: list[Session]) -> dict[int, Checkpoint]:
    newest = Checkpoint.objects.filter(session=OuterRef("pk"), gone=False).order_by("-position").values("pk")[:1]
    listed = Session.objects.filter(pk__in=[each.pk for each in sessions])
    found = Checkpoint.objects.filter(pk__in=listed.annotate(latest=Subquery(newest)).values("latest"))
    return {each.session_id: each for each in found.only("session", "step", "next_nodes", "interrupts")}


def _lineage(session: Session) -> str:
    return reverse("checkpoints:lineage", args=[session.pk])
