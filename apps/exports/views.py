from django.http import StreamingHttpResponse
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest
from apps.core.csv import csv_response
from apps.exports import search_results
from apps.exports.downloads import WRITERS, ExportFormat, sessions_zip
from apps.lib.errors import Invalid, NotFound
from apps.search.query import parse
from apps.search.results import Order
from apps.sessions.models import Session
from apps.stores.reading.values import as_count


@require_POST
def ticked_sessions(request: SignedInRequest) -> StreamingHttpResponse:
    if (name := request.POST.get("format", "")) not in WRITERS:
        raise Invalid("format", f"Choose one of {', '.join(WRITERS)}.")
    ticked = {as_count(value) or 0 for value in request.POST.getlist("session")}
    if not ticked or 0 in ticked:
        raise Invalid("session", "Tick the sessions to export.")
    sessions = list(Session.objects.visible_to(request.user).filter(pk__in=ticked).select_related("source__owner"))
    if len(sessions) < len(ticked):
        raise NotFound("One of the ticked sessions is no longer there. Reload the list.")
    return sessions_zip(sessions, request.user, ExportFormat(name), "include_subagents" in request.POST)


@require_safe
def search_csv(request: SignedInRequest) -> StreamingHttpResponse:
    """Takes the search page's own parameters."""
    order: Order = "newest" if request.GET.get("sort") == "newest" else "best"
    rows = search_results.rows(request.user, parse(request.GET.get("q", "")), order, request.build_absolute_uri("/"))
    return csv_response("search.csv", search_results.HEADER, rows)
