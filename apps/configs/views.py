"""The pages of one entry, for every kind."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.access import SignedInRequest
from apps.configfiles.draft import Draft
from apps.configfiles.reading import open_places
from apps.configfiles.schema import Kind, Scope
from apps.configs import saving
from apps.configs.editor import Editor, subject_of
from apps.configs.list_page import API_ROUTES
from apps.configs.listing import rows_of, visible_entry
from apps.configs.models import NOUNS, ROUTES, Entry
from apps.configs.previews import preview, references_to
from apps.configs.uses import is_recorded, sessions_using
from apps.core.markdown import render_markdown
from apps.core.paging import page_of, paging_of
from apps.lib.errors import Conflict, Forbidden, Invalid
from apps.sessions.filters import whole_number
from apps.sources.access import visible_source
from apps.sources.managing import change_source
from apps.sources.models import Source

ADMIN_MODELS = {
    Kind.AGENT: "agents_agent",
    Kind.SKILL: "skills_skill",
    Kind.MCP_SERVER: "mcp_mcpserver",
    Kind.INSTRUCTIONS: "configs_instructionfile",
    Kind.SETTINGS: "configs_settingsfile",
}

editable: Callable[..., Callable[..., HttpResponse]] = require_http_methods(["GET", "HEAD", "POST"])


def page_context(request: SignedInRequest, entry: Entry, tab: str) -> dict[str, Any]:
    """What templates/configs/entry.html needs. Another app's tab passes this too."""
    return {
        "entry": entry,
        "row": rows_of([entry], request.user)[0],
        "tab": tab,
        "route": ROUTES[Kind(entry.kind)],
        "read_only": saving.why_not_writable(entry.source, request.user, entry),
        "admin_url": reverse(f"admin:{ADMIN_MODELS[Kind(entry.kind)]}_changelist"),
    }


@editable
def edit(request: SignedInRequest, kind: Kind, entry_id: int) -> HttpResponse:
    entry = visible_entry(request.user, kind, entry_id)
    subject = subject_of(entry.source, entry.dialect, entry.path, entry)
    editor = Editor(request.user, entry.source, subject, entry, revision=entry.revision)
    if request.method == "POST":
        if saved := editor.submit(request.POST):
            return _done(request, saved.entry, _written(saved) if saved.entry.revision != editor.revision else "")
    elif "restore" in request.GET:
        editor.open_restore(whole_number("restore", request.GET["restore"]))
    else:
        editor.open()
    context = page_context(request, entry, "edit") | {"editor": editor}
    context["users"] = references_to(entry, request.user, None)
    if kind == Kind.AGENT:
        context["carried"] = entry.source.config_entries.present().filter(scope=Scope.AGENT, holder=entry.name)
    return render(request, "configs/edit.html", context, status=editor.status if request.method == "POST" else 200)


@editable
def new(request: SignedInRequest, kind: Kind) -> HttpResponse:
    context: dict[str, Any] = {"noun": NOUNS[kind], "route": ROUTES[kind]}
    if not (chosen := request.GET.get("in")):
        sources = Source.objects.visible_to(request.user).filter(machine="").order_by("name", "pk")
        choices = [
            (each, places) for each in sources if (places := open_places(Draft(each.format.configs, each.root), kind))
        ]
        if len(choices) != 1 or len(choices[0][1]) != 1:
            return render(request, "configs/where.html", context | {"choices": choices})
        chosen = f"{choices[0][0].pk}|{choices[0][1][0].id}"
    source_id, _, place_id = chosen.partition("|")
    source = visible_source(request.user, whole_number("in", source_id))
    if source.machine:
        raise Forbidden(saving.why_not_writable(source, request.user))
    draft = Draft(source.format.configs, source.root)
    place = saving.place_of(draft, kind, place_id)
    subject = subject_of(source, place.dialect, place.layout.blank(draft, place, "new").path)
    editor = Editor(request.user, source, subject, place=place.id)
    if request.method != "POST":
        editor.open()
    elif saved := editor.submit(request.POST):
        return _done(request, saved.entry, _written(saved))
    read_only = saving.why_not_writable(source, request.user)
    context |= {"editor": editor, "place": place, "chosen": chosen, "read_only": read_only}
    return render(request, "configs/new.html", context, status=editor.status)


@editable
def delete(request: SignedInRequest, kind: Kind, entry_id: int) -> HttpResponse:
    entry = visible_entry(request.user, kind, entry_id)
    if request.POST.get("intent") == "allow_writing":
        change_source(entry.source, by=request.user, writable=True)
        return redirect(entry.url("delete"))
    if entry.gone:
        messages.info(request, f"{entry} is no longer on disk, so there is nothing to delete.")
        return redirect(entry.url("history"))
    context: dict[str, Any] = {}
    status = 200
    if request.method == "POST":
        deletion = saving.deletion(entry, whole_number("revision", request.POST.get("revision", "")))
        try:
            deleted = saving.save(request.user, deletion, request.POST.get("reason", ""), request.POST.get("shown"))
        except (Conflict, Invalid) as refusal:
            context["refusal"] = str(refusal)
            status = refusal.status
        else:
            message = f"{deleted.entry} is deleted, and can be restored from here. {entry.dialect.advice}"
            return _done(request, deleted.entry, message, "history")
    try:
        context["preview"] = preview(request.user, saving.deletion(entry, entry.revision))
    except Invalid as refusal:
        context["obstacle"] = refusal.message
    except Conflict as refusal:
        context["obstacle"] = str(refusal)
    return render(request, "configs/delete.html", page_context(request, entry, "delete") | context, status=status)


@require_GET
def history(request: SignedInRequest, kind: Kind, entry_id: int) -> HttpResponse:
    entry = visible_entry(request.user, kind, entry_id)
    newer = saving.revision_of(entry, whole_number("to", request.GET.get("to", str(entry.revision))))
    number = whole_number("from", request.GET.get("from", str(newer.number - 1)))
    older = saving.revision_of(entry, number) if number else None
    page = page_of(entry.revisions.select_related("author"), paging_of(request), "-number")
    context: dict[str, Any] = {"page": page, "older": older, "newer": newer}
    context |= {"numbers": range(entry.revision, 0, -1), "api_route": f"api:{API_ROUTES[kind]}_revisions"}
    return render(request, "configs/history.html", page_context(request, entry, "history") | context)


@require_GET
def sessions(request: SignedInRequest, kind: Kind, entry_id: int) -> HttpResponse:
    entry = visible_entry(request.user, kind, entry_id)
    found = sessions_using(entry, request.user)
    page = page_of(found.select_related("source__owner"), paging_of(request), "-active_at")
    revisions = list(entry.revisions.order_by("-number").only("entry", "number", "effective_at"))
    rows = [
        (session, next((r for r in revisions if session.started_at and r.effective_at <= session.started_at), None))
        for session in page["items"]
    ]
    context = {"page": page, "rows": rows, "total": found.count(), "is_recorded": is_recorded(entry)}
    return render(request, "configs/sessions.html", page_context(request, entry, "sessions") | context)


@require_POST
def markdown(request: SignedInRequest) -> HttpResponse:
    return HttpResponse(render_markdown(request.POST.get("key.body", "")))


def _written(saved: saving.Saved) -> str:
    entry = saved.entry
    undo = ""
    if entry.revision > 1:
        is_back = saving.revision_of(entry, entry.revision - 1).is_removal
        url = entry.url("delete") if is_back else f"{entry.get_absolute_url()}?restore={entry.revision - 1}"
        undo = format_html('<a href="{}">Undo…</a>', url)
    return format_html("Written to disk. {} {}", " ".join([*saved.notes, entry.dialect.advice]), undo)


def _done(request: SignedInRequest, entry: Entry, message: str, page: str = "entry") -> HttpResponse:
    messages.success(request, message or "Nothing needed to change.")
    url = entry.url(page)
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
