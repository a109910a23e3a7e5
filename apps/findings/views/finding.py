"""A finding's page, its occurrences and its prompt."""

from itertools import chain

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.core.paging import ordered, page_of, paging_of
from apps.core.tables import Table, batches_of
from apps.findings.chart import chart_of
from apps.findings.evidence import described, telling, with_sessions
from apps.findings.listing import Row, Selection, occurrences_of, visible_finding, with_trends
from apps.findings.loaded_configs import loaded_configs
from apps.findings.merging import comments_on, parts_of
from apps.findings.prompts import prompt_for
from apps.findings.tables import occurrence_columns
from apps.findings.trends import CHART_BARS
from apps.reviews.access import all_reviewers
from apps.usage.views.filter_bar import wants_csv

CONFIGS_SHOWN = 6


@require_safe
def finding(request: SignedInRequest, finding_id: int) -> HttpResponse:
    row = visible_finding(request.user, finding_id)
    if row.finding.pk != finding_id:
        return redirect(row.url)
    return finding_page(request, row)


def finding_page(request: SignedInRequest, row: Row, *, refused_comment: str = "") -> HttpResponse:
    user = request.user
    [row] = with_trends([row], Selection(user), CHART_BARS)
    assert row.trend
    occurrences = occurrences_of(row.finding, user)
    configs = loaded_configs(occurrences, user)
    fixed_at = row.finding.fixed_at
    context = {
        "row": row,
        "chart": chart_of(row.trend, timezone.localdate(fixed_at) if fixed_at else None),
        "examples": telling(occurrences),
        "with_known_loss": occurrences.exclude(lost_ms=None, lost_microdollars=None).count(),
        "configs": configs[:CONFIGS_SHOWN],
        "more_configs": configs[CONFIGS_SHOWN:],
        "parts": parts_of(row.finding, user),
        "comments": comments_on(row.finding, user),
        "reviewers": all_reviewers(),
        "refused_comment": refused_comment,
    }
    return render(request, "findings/finding.html", context, status=422 if refused_comment else 200)


@require_safe
def occurrences(request: SignedInRequest, finding_id: int) -> HttpResponseBase:
    row = visible_finding(request.user, finding_id)
    found = with_sessions(occurrences_of(row.finding, request.user))
    columns = occurrence_columns(row)
    if wants_csv(request):
        everything = chain.from_iterable(map(described, batches_of(ordered(found, "-at"))))
        return Table(columns, everything).download(f"finding-{row.finding.pk}")
    page = page_of(found, paging_of(request), "-at")
    context = {"row": row, "page": page, "table": Table(columns, described(page["items"]))}
    return render(request, "findings/occurrences.html", context)


@require_safe
def prompt(request: SignedInRequest, finding_id: int) -> HttpResponse:
    row = visible_finding(request.user, finding_id)
    found = occurrences_of(row.finding, request.user)
    text = prompt_for(row, telling(found), loaded_configs(found, request.user))
    return render(request, "findings/prompt.html", {"row": row, "prompt": text})
