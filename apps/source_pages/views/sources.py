from collections import defaultdict

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.access import SignedInRequest
from apps.core.csv import csv_response
from apps.core.templatetags.formats import counted
from apps.jobs.job import failures
from apps.lib.errors import Forbidden
from apps.sessions.models import Session
from apps.source_pages.overview import CSV_COLUMNS, can_sync, csv_row, is_importing, source_states
from apps.sources.access import visible_source
from apps.sources.models import Problem, Source
from apps.stores.registry import REPOSITORY
from apps.sync.run import run_jobs_after_sync, sync_source

PROBLEMS_IN_OVERVIEW = 3


@require_GET
def sources(request: SignedInRequest) -> HttpResponseBase:
    states = source_states(request.user)
    if request.GET.get("format") == "csv":
        return csv_response("sources.csv", CSV_COLUMNS, map(csv_row, states))
    first_problems = defaultdict(list)
    for problem in Problem.objects.visible_to(request.user).open().first_of_each_source(PROBLEMS_IN_OVERVIEW):
        first_problems[problem.source_id].append(problem)
    context = {
        "rows": [(state, first_problems[state.source.pk]) for state in states],
        "importing": any(state.importing for state in states),
        "sessions": sum(state.sessions for state in states),
        "offline": sum(bool(state.source.offline_reason) for state in states),
        "troubled": next((state.source for state in states if state.problems), None),
        "problems": sum(state.problems for state in states),
        "job_failures": failures() if request.user.is_admin else [],
    }
    if request.htmx.target == "sources":
        return render(request, "source_pages/_sources.html", context)
    return render(request, "source_pages/sources.html", context)


@require_GET
def progress(request: SignedInRequest) -> HttpResponse:
    """Show how far the imports are. A page that has no sessions to show yet is reloaded when it does."""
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
    result = sync_source(source)
    run_jobs_after_sync()
    left = source.problems.open().count()
    if result.source.offline_reason:
        messages.warning(request, f"{source} cannot be reached. {result.source.offline_reason}")
    elif left:
        messages.warning(request, f"{source} was checked again, and still has {counted(left, 'problem')}.")
    elif source.kind == REPOSITORY:
        messages.success(request, f"{source} is in step with git, and its commits are linked.")
    elif result.files_read:
        messages.success(request, f"{source} is in step with its files: {counted(result.files_read, 'file')} read.")
    else:
        messages.success(request, f"{source} is in step with its files: nothing had changed.")
    return redirect("sources:sources")
