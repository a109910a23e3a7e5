from itertools import groupby
from pathlib import Path

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.templatetags.formats import counted
from apps.sessions.access import visible_session
from apps.sessions.models import Session
from apps.sources.access import listed_source, require_manager, visible_source
from apps.sources.managing import change_source
from apps.sources.models import Problem, Source, Visibility
from apps.stores.errors import Forbidden, Invalid
from apps.stores.registry import FORMATS
from apps.sync import purge
from apps.sync.adding import add_folder, preview_folder, undiscovered_stores
from apps.sync.forms import SettingsForm, SharingForm
from apps.sync.overview import can_sync, is_importing, source_states
from apps.sync.problem_lines import damaged_text
from apps.sync.run import sync_in_background, sync_source

PROBLEMS_IN_OVERVIEW = 3
PROBLEMS_PER_PAGE = 100

get_or_post = require_http_methods(["GET", "POST"])


@require_GET
def sources(request: SignedInRequest) -> HttpResponse:
    states = source_states(request.user)
    problems = Problem.objects.visible_to(request.user).open().first_of_each_source(PROBLEMS_IN_OVERVIEW)
    by_source = {pk: list(group) for pk, group in groupby(problems, lambda problem: problem.source_id)}
    context = {
        "rows": [(state, by_source.get(state.source.pk, [])) for state in states],
        "importing": any(state.importing for state in states),
    }
    return render(request, "sync/_sources.html" if request.htmx else "sync/sources.html", context)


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
    except Invalid as error:
        form.add_error(error.field if error.field in form.fields else None, error.message)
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
    if form.is_valid():
        try:
            change_source(listed_source(request.user, source_id), by=request.user, **form.cleaned_data)
            messages.success(request, "The settings were saved.")
            return redirect("sync:sources")
        except Invalid as error:
            form.add_error(error.field if error.field in form.fields else None, error.message)
    readable = Source.objects.visible_to(request.user).filter(pk=source_id).exists()
    context = {"source": source, "form": form, "readable": readable, "sessions": source.sessions.count()}
    return render(request, "sync/settings.html", context, status=422 if form.errors else 200)


@require_POST
def sync_now(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = visible_source(request.user, source_id)
    if not can_sync(source, request.user):
        raise Forbidden("You cannot sync this source.")
    outcome = sync_source(source)
    if outcome.source.offline_reason:
        messages.warning(request, f"{source} cannot be reached. {outcome.source.offline_reason}")
    else:
        change = f"{counted(outcome.files_read, 'file')} read" if outcome.files_read else "nothing had changed"
        messages.success(request, f"{source} is in step with its files: {change}.")
    return redirect("sync:sources")


@require_GET
def problems(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = visible_source(request.user, source_id)
    context = {
        "source": source,
        "page": Paginator(source.problems.open().order_by("path", "line"), PROBLEMS_PER_PAGE).get_page(
            request.GET.get("page")
        ),
        "waiting": source.problems.waiting().order_by("path")[:PROBLEMS_PER_PAGE],
        "can_sync": can_sync(source, request.user),
    }
    return render(request, "sync/problems.html", context)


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
    return render(request, "sync/problem.html", context)


@require_POST
def purge_source(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = listed_source(request.user, source_id)
    require_manager(source, request.user)
    if request.POST.get("confirmation", "").strip().lower() != "purge":
        raise Invalid("confirmation", "Type “purge” to remove the source. Nothing was removed.")
    purge.purge_source(source, by=request.user)
    messages.success(request, "The source was purged. Its files on disk were not touched.")
    return redirect("sync:sources")


@get_or_post
def purge_session(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    require_manager(session.source, request.user)
    if request.method == "GET":
        return render(request, "sync/purge_session.html", {"session": session})
    count = purge.purge_session(session, by=request.user)
    messages.success(request, f"Purged {counted(count, 'session')}. The files on disk were not touched.")
    return redirect("/")
