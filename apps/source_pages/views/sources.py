from itertools import groupby

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.access import SignedInRequest
from apps.core.csv import csv_response
from apps.core.templatetags.formats import counted
from apps.lib.errors import Forbidden
from apps.sessions.models import Session
from apps.source_pages.overview import CSV_COLUMNS, can_sync, csv_row, is_importing, source_states
from apps.sources.access import visible_source
from apps.sources.models import Problem, Source
from apps.sync.run import sync_source

PROBLEMS_IN_OVERVIEW = 3


@require_GET
def sources(request: SignedInRequest) -> HttpResponseBase:
    states = source_states(request.user)
    if request.GET.get("format") == "csv":
        return csv_response("sources.csv", CSV_COLUMNS, map(csv_row, states))
    problems = Problem.objects.visible_to(request.user).open().first_of_each_source(PROBLEMS_IN_OVERVIEW)
    by_source = {pk: list(group) for pk, group in groupby(problems, lambda problem: problem.source_id)}
    context = {
        "rows": [(state, by_source.get(state.source.pk, [])) for state in states],
        "importing": any(state.importing for state in states),
        "sessions": sum(state.sessions for state in states),
        "offline": sum(bool(state.source.offline_reason) for state in states),
        "troubled": next((state.source for state in states if state.problems), None),
        "problems": sum(state.problems for state in states),
    }
    is_poll = request.htmx.target == "sources"
    return render(request, "source_pages/_sources.html" if is_poll else "source_pages/sources.html", context)


@require_GET
def progress(request: SignedInRequest) -> HttpResponse:
    """Polled during an import. A page that has no sessions to show yet asks to be reloaded when it does."""
    if "first" in request.GET:
        sources = Source.objects.visible_to(request.user)
        if Session.objects.visible_to(request.user).exists() or not any(map(is_importing, sources)):
            return HttpResponseClientRefresh()
    return render(request, "source_pages/_progress.html")


@require_POST
def sync_now(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = visible_source(request.user, source_id)
    if not can_sync(source, request.user):
        raise Forbidden("You cannot sync this source.")
    outcome = sync_source(source)
    if outcome.source.offline_reason:
        messages.warning(request, f"{source} cannot be reached. {outcome.source.offline_reason}")
    elif left := source.problems.open().count():
        messages.warning(request, f"{source} was checked again, and still has {counted(left, 'problem')}.")
    else:
        change = f"{counted(outcome.files_read, 'file')} read" if outcome.files_read else "nothing had changed"
        messages.success(request, f"{source} is in step with its files: {change}.")
    return redirect("sources:sources")
