from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from apps.accounts.access import SignedInRequest
from apps.sources.access import visible_source, why_read_only
from apps.sources.writes import changes_of
from apps.stores.errors import Conflict
from apps.writeback import history
from apps.writeback.native_ids import session_id_of
from apps.writeback.operation import effects_of
from apps.writeback.views.answers import MAX_LISTED, finished

CHANGES_PER_PAGE = 50


@require_safe
def changes(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = visible_source(request.user, source_id)
    writes = history.visible_writes(request.user).filter(source=source).order_by("-pk")
    page = Paginator(writes, CHANGES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "writeback/changes.html", {"source": source, "page": page})


@require_http_methods(["GET", "HEAD", "POST"])
def change(request: SignedInRequest, change_id: int) -> HttpResponse:
    write = history.visible_write(request.user, change_id)
    context = {"write": write, "files": effects_of(changes_of(write)), "max_listed": MAX_LISTED}
    context["session_id"] = session_id_of(write.source, write.target)
    back, status = reverse("writeback:changes", args=[write.source_id]), 200
    try:
        if request.method == "POST":
            return finished(request, history.undo(write).run(request.user), "The change was undone.", back)
        if not write.undone_at and not why_read_only(write.source, request.user):
            context["preview"] = history.undo(write).preview(request.user)
    except Conflict as conflict:
        context["obstacle"] = str(conflict)
        status = conflict.status if request.method == "POST" else 200
    return render(request, "writeback/change.html", context | {"back": back}, status=status)
