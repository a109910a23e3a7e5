from itertools import groupby
from pathlib import Path

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.csv import csv_response
from apps.core.forms import show_refusal
from apps.core.templatetags.formats import counted
from apps.core.way_back import way_back
from apps.sessions.models import Session
from apps.sources.access import listed_source, require_manager, visible_source
from apps.sources.managing import change_source
from apps.sources.models import Problem, Source, Visibility
from apps.stores.errors import Conflict, Forbidden, Invalid
from apps.stores.registry import FORMATS
from apps.sync.adding import add_folder, preview_folder, undiscovered_stores
from apps.sync.forms import SettingsForm, SharingForm
from apps.sync.overview import CSV_COLUMNS, can_sync, csv_row, is_importing, source_states
from apps.sync.run import sync_in_background, sync_source

PROBLEMS_IN_OVERVIEW = 3

get_or_post = require_http_methods(["GET", "POST"])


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
    return render(request, "sync/_sources.html" if is_poll else "sync/sources.html", context)


@require_GET
def progress(request: SignedInRequest) -> HttpResponse:
    """Polled during an import. A page that has no sessions to show yet asks to be reloaded when it does."""
    if "first" in request.GET:
        sources = Source.objects.visible_to(request.user)
        if Session.objects.visible_to(request.user).exists() or not any(map(is_importing, sources)):
            return HttpResponseClientRefresh()
    return render(request, "sync/_progress.html")


@get_or_post
def add(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    folder = request.GET.get("folder", "").strip()
    form = SharingForm(request.POST or None, initial={"owner": request.user, "visibility": Visibility.TEAM})
    context = {"folder": folder, "form": form, "formats": FORMATS.values()}
    try:
        if form.is_valid():
            sync_in_background(add_folder(Path(folder), by=request.user, **form.cleaned_data))
            return redirect("sync:sources")
    except (Invalid, Conflict) as error:
        show_refusal(form, error)
    try:
        previews = preview_folder(Path(folder), by=request.user) if folder else []
        context.update(previews=previews, new_count=sum(not preview.added for preview in previews))
    except Invalid as error:
        context["folder_error"] = error.message
    if not folder:
        context["suggestions"] = [(FORMATS[kind].label, str(root)) for kind, root in undiscovered_stores()]
    return render(request, "sync/add.html", context, status=422 if form.errors else 200)


@get_or_post
def source_settings(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = listed_source(request.user, source_id)
    require_manager(source, request.user)
    form = SettingsForm(request.POST if request.method == "POST" else None, source, request.user)
    back = way_back(request, reverse("sync:sources"))
    if form.is_valid():
        try:
            change_source(listed_source(request.user, source_id), by=request.user, **form.changes)
            messages.success(request, "The settings were saved.")
            return HttpResponseRedirect(back)
        except Invalid as error:
            show_refusal(form, error)
    readable = Source.objects.visible_to(request.user).filter(pk=source_id).exists()
    sessions = source.sessions.top_level().count()
    context = {"source": source, "form": form, "readable": readable, "back": back}
    context |= {"sessions": sessions, "subagents": source.sessions.count() - sessions}
    return render(request, "sync/settings.html", context, status=422 if form.errors else 200)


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
    return redirect("sync:sources")
