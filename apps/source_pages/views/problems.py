from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_GET

from apps.accounts.access import SignedInRequest
from apps.core.csv import csv_response
from apps.source_pages.overview import can_sync
from apps.source_pages.problem_lines import damaged_text
from apps.sources.access import visible_source
from apps.sources.models import Problem

PROBLEMS_PER_PAGE = 100
CSV_COLUMNS = ("path", "line", "cause", "consequence")


@require_GET
def problems(request: SignedInRequest, source_id: int) -> HttpResponseBase:
    source = visible_source(request.user, source_id)
    found = source.problems.visible_to(request.user).open().order_by("path", "line")
    if request.GET.get("format") == "csv":
        return csv_response("problems.csv", CSV_COLUMNS, found.values_list(*CSV_COLUMNS))
    context = {
        "source": source,
        "page": Paginator(found, PROBLEMS_PER_PAGE).get_page(request.GET.get("page")),
        "waiting": source.problems.visible_to(request.user).waiting().order_by("path")[:PROBLEMS_PER_PAGE],
        "can_sync": can_sync(source, request.user),
    }
    return render(request, "source_pages/problems.html", context)


@require_GET
def problem(request: SignedInRequest, problem_id: int) -> HttpResponse:
    found = get_object_or_404(Problem.objects.visible_to(request.user).select_related("source"), pk=problem_id)
    context = {
        "problem": found,
        "source": found.source,
        "text": damaged_text(found),
        "session": found.source.sessions.filter(unit=found.unit, replaced=False).first(),
        "can_sync": can_sync(found.source, request.user),
    }
    return render(request, "source_pages/problem.html", context)
