"""The forms on a finding's page."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.findings import changing, merging
from apps.findings.listing import Row, Selection, listed, visible_finding
from apps.findings.models import State
from apps.findings.views.finding import finding_page
from apps.lib.errors import Conflict, Invalid, NotFound
from apps.reviews.input_checks import typed_number

OUTCOMES = {
    State.OPEN: "Finding {} is open again.",
    State.FIXED: "Finding {} is marked fixed. It comes back if a session that starts from now on has it.",
    State.IGNORED: "Finding {} is ignored. It is still counted, under Ignored.",
}
MERGE_CHOICES = 200


@require_POST
def set_state(request: SignedInRequest, finding_id: int) -> HttpResponse:
    row = visible_finding(request.user, finding_id)
    state = request.POST.get("state", "")
    changing.set_state(row, state, by=request.user)
    messages.success(request, OUTCOMES[State(state)].format(row.finding.pk))
    return redirect(row.url)


@require_POST
def assign(request: SignedInRequest, finding_id: int) -> HttpResponse:
    row = visible_finding(request.user, finding_id)
    name = request.POST.get("assignee", "")
    try:
        changing.assign(row.finding, name, by=request.user, previous=request.POST.get("previous"))
    except (Invalid, Conflict) as refusal:
        messages.error(request, str(refusal))
    return redirect(row.url)


@require_POST
def add_comment(request: SignedInRequest, finding_id: int) -> HttpResponse:
    row = visible_finding(request.user, finding_id)
    try:
        changing.add_comment(row.finding, request.POST.get("body", ""), by=request.user)
    except Invalid as refusal:
        return finding_page(request, row, refused_comment=str(refusal))
    return redirect(row.url)


@require_POST
def delete_comment(request: SignedInRequest, finding_id: int, comment_id: int) -> HttpResponse:
    row = visible_finding(request.user, finding_id)
    comment = get_object_or_404(merging.comments_on(row.finding, request.user), pk=comment_id)
    changing.delete_comment(comment, by=request.user)
    return redirect(row.url)


@require_http_methods(["GET", "HEAD", "POST"])
def merge(request: SignedInRequest, finding_id: int) -> HttpResponse:
    user = request.user
    row = visible_finding(user, finding_id)
    require_reviewer(user)
    error = ""
    if request.method == "POST":
        try:
            into = visible_finding(user, typed_number("into", request.POST.get("into", "")))
            merging.merge(row.finding, into.finding, by=user)
        except (Invalid, NotFound, Conflict) as refusal:
            error = str(refusal)
        else:
            messages.success(request, f"Finding {row.finding.pk} now counts as part of this one.")
            return redirect(into.url)
    of_its_kind = listed(Selection(user, kind=row.finding.kind, with_minor=True))
    others = [other for other in of_its_kind if other.finding != row.finding]
    others.sort(key=lambda other: _likeness(row, other), reverse=True)
    context = {"row": row, "others": others[:MERGE_CHOICES], "error": error}
    return render(request, "findings/merge.html", context, status=422 if error else 200)


@require_POST
def unmerge(request: SignedInRequest, finding_id: int, part_id: int) -> HttpResponse:
    row = visible_finding(request.user, finding_id)
    merging.unmerge(row.finding, part_id, by=request.user)
    messages.success(request, f"Finding {part_id} stands alone again.")
    return redirect("findings:list" if _is_gone(request, row) else row.url)


def _is_gone(request: SignedInRequest, row: Row) -> bool:
    """Whether the person saw it only through the part that has left it."""
    return not Selection(request.user).all_visible.filter(finding=row.finding).exists()


def _likeness(one: Row, other: Row) -> float:
    """The share of their titles' words that both have."""
    words = set(one.title.casefold().split())
    others = set(other.title.casefold().split())
    return len(words & others) / max(1, len(words | others))
