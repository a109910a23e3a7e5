from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.findings.listing import Selection, listed, with_trends
from apps.lib.errors import NotFound


@require_safe
def finding_list(request: SignedInRequest) -> HttpResponse:
    selection = Selection(request.user)
    return render(request, "findings/list.html", {"rows": with_trends(listed(selection)[:50], selection)})


@require_safe
def finding(request: SignedInRequest, finding_id: int) -> HttpResponse:
    selection = Selection(request.user)
    rows = [row for row in listed(selection) if row.finding.pk == finding_id]
    if not rows:
        raise NotFound("There is no such finding.")
    return render(request, "findings/list.html", {"rows": with_trends(rows, selection)})
