import base64
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from apps.accounts.access import SignedInRequest
from apps.chats import forms, whole_store
from apps.chats.models import CHAT_FORMATS, Chat
from apps.core.templatetags.formats import counted
from apps.lib.errors import Forbidden
from apps.sources.models import Source
from apps.stores.editing.chats import ImportSummary
from apps.writeback.access import labels_of, store_of_kind, writable_sources
from apps.writeback.operation import WriteOutcome
from apps.writeback.views.answers import finished, form_page, posted


def import_file(request: SignedInRequest) -> HttpResponse:
    sources = stores_to_write_to(request)
    initial = {"source_id": request.GET.get("source")}
    form = forms.ImportForm(posted(request), request.FILES or None, sources=sources, initial=initial)

    def act(data: dict[str, Any]) -> HttpResponse:
        source = data["source_id"]
        entries = CHAT_FORMATS[source.kind].entries_in_export(data["file"])
        importing = whole_store.import_chats(source, entries, overwrite=data["overwrite"])
        preview = importing.preview(request.user)
        context: dict[str, Any] = {"source": source, "back": list_url(source)}
        basis = request.POST.get("basis")
        if basis != preview.basis and preview.result.count("replaced"):
            context |= {"carried": base64.b64encode(data["file"]).decode(), "has_changed": bool(basis)}
            return render(request, "chats/overwrite.html", context | _results(source, preview))
        outcome = importing.run(request.user, basis=preview.basis)
        return render(request, "chats/imported.html", context | _results(source, outcome))

    return form_page(request, form, act, heading="Import chats", verb="Import", back=reverse("chats:list"))


def _results(source: Source, outcome: WriteOutcome[ImportSummary]) -> dict[str, Any]:
    """Pair each entry of an import with the chat that now has its id."""
    chats = {chat.native_id: chat for chat in Chat.objects.in_store().filter(source=source).only("native_id", "title")}
    return {
        "outcome": outcome,
        "lines": [(line, chats.get(line.chat_id)) for line in outcome.result.lines],
        "added": outcome.result.count("imported"),
        "replaced": outcome.result.count("replaced"),
    }


def wipe(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = store_of_kind(request.user, source_id, *CHAT_FORMATS)
    preview = whole_store.wipe(source, source.name).preview(request.user)

    def act(data: dict[str, Any]) -> HttpResponse:
        outcome = whole_store.wipe(source, data["confirm"]).run(request.user, basis=request.POST.get("basis", ""))
        return finished(request, outcome, f"Deleted {counted(outcome.result.total, 'chat')}.", list_url(source))

    form = forms.WipeForm(posted(request))
    form.fields["confirm"].label = f"Type {source.name} to confirm"
    context = {"heading": f"Wipe the chats of {source}?", "verb": "Wipe chats", "back": list_url(source)}
    return form_page(request, form, act, "chats/wipe.html", preview=preview, **context)


def stores_to_write_to(request: SignedInRequest) -> list[Source]:
    if sources := writable_sources(request.user, CHAT_FORMATS):
        return sources
    label = labels_of(CHAT_FORMATS)
    raise Forbidden(f"There is no {label} store that you can write to. An admin can switch writing on under Sources.")


def list_url(source: Source) -> str:
    return reverse("chats:list", query={"source": source.pk})
