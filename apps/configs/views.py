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
from apps.configfiles.reading import open_places
from apps.configfiles.schema import ConfigKind, Scope
from apps.configs import saving
from apps.configs.editor import Editor, subject_of
from apps.configs.listing import rows_of, visible_entry
from apps.configs.models import SECTIONS, Entry
from apps.configs.previews import preview, references_to
from apps.configs.scan import draft_of
from apps.configs.uses import sessions_using
from apps.core.markdown import render_markdown
from apps.core.paging import page_of, paging_of
from apps.lib.errors import Conflict, Forbidden, Invalid
from apps.sessions.filters import whole_number
from apps.sources.access import wholly_visible_source
from apps.sources.managing import change_source
from apps.sources.models import Source

editable: Callable[..., Callable[..., HttpResponse]] = require_http_methods(["GET", "HEAD", "POST"])


def page_context(request: SignedInRequest, entry: Entry, tab: str) -> dict[str, Any]:
    """Return what templates/configs/entry.html needs. Another app's tab passes this too."""
    return {
        "entry": entry,
        "row": rows_of([entry], request.user)[0],
        "tab": tab,
        "route": entry.section.route,
        "read_only": saving.why_not_writable(entry.source, request.user, entry),
        "admin_url": reverse(f"admin:{entry.section.admin_route}_changelist"),
    }


@editable
def edit(request: SignedInRequest, kind: ConfigKind, entry_id: int) -> HttpResponse:
    entry = visible_entry(request.user, kind, entry_id)
    subject = subject_of(entry.source, entry.dialect, entry.path, entry)
    editor = Editor(request.user, entry.source, subject, entry, revision=entry.revision)
    status = 200
    if request.method == "POST":
        if saved := editor.submit(request.POST):
            return _written(request, saved, editor)
        status = editor.status
    elif "restore" in request.GET:
        editor.open_restore(whole_number("restore", request.GET["restore"]))
    else:
        editor.open()
    context = page_context(request, entry, "edit") | {"editor": editor}
    context["users"] = references_to(entry, request.user, None)
    if kind == ConfigKind.AGENT:
        context["carried"] = entry.source.config_entries.present().filter(scope=Scope.AGENT, holder=entry.name)
    return render(request, "configs/edit.html", context, status=status)


@editable
def new(request: SignedInRequest, kind: ConfigKind) -> HttpResponse:
    context: dict[str, Any] = {"noun": SECTIONS[kind].noun, "route": SECTIONS[kind].route}
    chosen = request.GET.get("in")
    if not chosen:
        choices = []
        for source in Source.objects.wholly_visible_to(request.user).filter(machine="").order_by("name", "pk"):
            for place in open_places(draft_of(source), kind):
                choices.append({"id": f"{source.pk}|{place.id}", "source": source, "place": place})
        if len(choices) != 1:
            return render(request, "configs/where.html", context | {"choices": choices})
        chosen = str(choices[0]["id"])
    source_id, _, place_id = chosen.partition("|")
    source = wholly_visible_source(request.user, whole_number("in", source_id))
    if source.machine:
        raise Forbidden(saving.why_not_writable(source, request.user))
    draft = draft_of(source)
    place = saving.place_of(draft, kind, place_id)
    subject = subject_of(source, place.dialect, place.layout.blank(draft, place, "new").path)
    editor = Editor(request.user, source, subject, place=place.id)
    if request.method != "POST":
        editor.open()
    elif saved := editor.submit(request.POST):
        return _written(request, saved, editor)
    read_only = saving.why_not_writable(source, request.user)
    context |= {"editor": editor, "place": place, "chosen": chosen, "read_only": read_only}
    return render(request, "configs/new.html", context, status=editor.status)


@editable
def delete(request: SignedInRequest, kind: ConfigKind, entry_id: int) -> HttpResponse:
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
        revision = whole_number("revision", request.POST.get("revision", ""))
        deletion = saving.Edit(entry.source, entry, revision, deletes=True)
        try:
            deleted = saving.save(request.user, deletion, request.POST.get("reason", ""), request.POST.get("shown"))
        except (Conflict, Invalid) as refusal:
            context["refusal"] = str(refusal)
            status = refusal.status
        else:
            message = f"{deleted.entry} is deleted, and can be restored from here. {entry.dialect.advice}"
            return _done(request, deleted.entry, message, "history")
    try:
        context["preview"] = preview(request.user, saving.Edit(entry.source, entry, entry.revision, deletes=True))
    except (Conflict, Invalid) as refusal:
        context["obstacle"] = str(refusal)
    return render(request, "configs/delete.html", page_context(request, entry, "delete") | context, status=status)


@require_GET
def history(request: SignedInRequest, kind: ConfigKind, entry_id: int) -> HttpResponse:
    entry = visible_entry(request.user, kind, entry_id)
    newer = entry.revision_numbered(whole_number("to", request.GET.get("to", str(entry.revision))))
    number = whole_number("from", request.GET.get("from", str(newer.number - 1)))
    older = entry.revision_numbered(number) if number else None
    page = page_of(entry.revisions.select_related("author"), paging_of(request), "-number")
    context: dict[str, Any] = {"page": page, "older": older, "newer": newer}
    context |= {"numbers": range(entry.revision, 0, -1), "api_route": f"api:{entry.section.api_route}_revisions"}
    return render(request, "configs/history.html", page_context(request, entry, "history") | context)


@require_GET
def sessions(request: SignedInRequest, kind: ConfigKind, entry_id: int) -> HttpResponse:
    entry = visible_entry(request.user, kind, entry_id)
    found = sessions_using(entry, request.user)
    page = page_of(found.select_related("source__owner"), paging_of(request), "-active_at")
    revisions = list(entry.revisions.order_by("-number").only("entry", "number", "effective_at"))
    rows = []
    for session in page["items"]:
        earlier = (each for each in revisions if session.started_at and each.effective_at <= session.started_at)
        rows.append((session, next(earlier, None)))
    context = {"page": page, "rows": rows, "total": found.count()}
    return render(request, "configs/sessions.html", page_context(request, entry, "sessions") | context)


@require_POST
def markdown(request: SignedInRequest) -> HttpResponse:
    return HttpResponse(render_markdown(request.POST.get("key.body", "")))


def _written(request: SignedInRequest, saved: saving.Saved, editor: Editor) -> HttpResponse:
    entry = saved.entry
    if editor.entry and entry.revision == editor.revision:
        return _done(request, entry, "Nothing needed to change.")
    undo = ""
    if entry.revision > 1:
        url = f"{entry.get_absolute_url()}?restore={entry.revision - 1}"
        if entry.revision_numbered(entry.revision - 1).is_removal:
            url = entry.url("delete")
        undo = format_html('<a href="{}">Undo this {}…</a>', url, entry.revision_numbered(entry.revision).action)
    notes = " ".join([*saved.notes, entry.dialect.advice])
    return _done(request, entry, format_html("Written to disk. {} {}", notes, undo))


def _done(request: SignedInRequest, entry: Entry, message: str, page: str = "entry") -> HttpResponse:
    messages.success(request, message)
    url = entry.url(page)
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
