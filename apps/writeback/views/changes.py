from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from apps.accounts.access import SignedInRequest
from apps.configs.models import Revision
from apps.lib.errors import Conflict
from apps.sources.access import wholly_visible_source, why_read_only
from apps.sources.models import Write
from apps.sources.writes import changes_of
from apps.writeback import history
from apps.writeback.native_ids import session_id_of
from apps.writeback.operation import effects_of
from apps.writeback.views.answers import MAX_LISTED, finished

CHANGES_PER_PAGE = 50


@require_safe
def changes(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = wholly_visible_source(request.user, source_id)
    writes = history.all_visible_writes(request.user).filter(source=source).order_by("-pk")
    page = Paginator(writes, CHANGES_PER_PAGE).get_page(request.GET.get("page"))
    revisions = history.revisions_by_write(list(page))
    rows = [(write, revisions.get(write.pk), _address_of(write, revisions.get(write.pk))) for write in page]
    return render(request, "writeback/changes.html", {"source": source, "page": page, "rows": rows})


@require_http_methods(["GET", "HEAD", "POST"])
def change(request: SignedInRequest, change_id: int) -> HttpResponse:
    write = history.visible_write(request.user, change_id)
    back = reverse("writeback:changes", args=[write.source_id])
    context = {"write": write, "files": effects_of(changes_of(write)), "max_listed": MAX_LISTED, "back": back}
    if getattr(write, "title", None):
        context["session_id"] = session_id_of(write.source, write.target)
    status = 200
    if request.method == "POST":
        try:
            outcome = history.undo(write).run(request.user, basis=request.POST.get("basis"))
            return finished(request, outcome, "The change was undone.", back, undo_label="Redo it")
        except Conflict as conflict:
            context["obstacle"] = str(conflict)
            status = conflict.status
    if not write.undone_at and not why_read_only(write.source, request.user):
        try:
            context["preview"] = history.undo(write).preview(request.user)
        except Conflict as conflict:
            context["obstacle"] = str(conflict)
    return render(request, "writeback/change.html", context, status=status)


def _address_of(write: Write, revision: Revision | None) -> str:
    """Say where a change is shown: nowhere if it is to a config that has no history."""
    if revision:
        return revision.get_absolute_url()
    if write.action.startswith(history.CONFIG_ACTIONS):
        return ""
    return reverse("writeback:change", args=[write.pk])
