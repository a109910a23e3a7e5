from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.forms import show_refusal
from apps.core.paging import page_of, paging_of
from apps.lib.errors import Refusal
from apps.repositories.adding import add_repository, require_answer
from apps.repositories.behind import (
    find_commit,
    listed_commits,
    other_versions,
    reasons_by_path,
    successor_of,
    with_sessions,
)
from apps.repositories.diffs import shown_commit, shown_pull
from apps.repositories.forms import AddForm
from apps.repositories.models import Repository
from apps.repositories.pulls import find_pull, pull_of


@require_http_methods(["GET", "POST"])
def add(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = AddForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            require_answer(form.cleaned_data["address"])
            repository = add_repository(by=request.user, **form.cleaned_data)
        except Refusal as refusal:
            show_refusal(form, refusal)
        else:
            messages.success(request, f"{repository} is being read. {repository.source.who_reads}")
            return redirect("sources:sources")
    return render(request, "repositories/add.html", {"form": form}, status=422 if form.errors else 200)


@require_GET
def commits(request: SignedInRequest) -> HttpResponse:
    repositories = list(Repository.objects.visible_to(request.user).select_related("source").order_by("source__name"))
    chosen = next((each for each in repositories if str(each.pk) == request.GET.get("repository")), None)
    only_linked = request.GET.get("linked") == "true"
    source_id = chosen.pk if chosen else None
    listed = listed_commits(request.user, source_id, only_linked=only_linked)
    page = page_of(listed, paging_of(request), "-committed_at")
    context = {
        "repositories": repositories,
        "chosen": chosen,
        "only_linked": only_linked,
        "total": listed_commits(request.user, source_id).count(),
        "linked": listed_commits(request.user, source_id, only_linked=True).count(),
        "commits": with_sessions(request.user, page["items"]),
        "next": page["next"],
    }
    return render(request, "repositories/commits.html", context)


@require_GET
def commit(request: SignedInRequest, sha: str) -> HttpResponse:
    found = find_commit(request.user, sha)
    shown = None
    if found.stored:
        shown = shown_commit(found.stored, reasons_by_path(request.user, [found.stored]))
    context = {
        "commit": found,
        "shown": shown,
        "pull": pull_of(request.user, found),
        "successor": successor_of(request.user, found),
        "versions": other_versions(request.user, found),
    }
    return render(request, "repositories/commit.html", context)


@require_GET
def pull(request: SignedInRequest, remote: str, number: int) -> HttpResponse:
    found = find_pull(request.user, remote, number)
    stored = [commit.stored for commit in found.commits if commit.stored]
    context = {"pull": found, "shown": shown_pull(found.merge, stored, reasons_by_path(request.user, stored))}
    return render(request, "repositories/pull.html", context)
