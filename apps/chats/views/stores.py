import base64
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from apps.accounts.access import SignedInRequest
from apps.chats import forms, whole_store
from apps.chats.models import KIND, Chat
from apps.core.templatetags.formats import counted
from apps.lib.errors import Forbidden
from apps.sources.models import Source
from apps.stores.formats.arc_llama.exchange import ImportSummary, chats_in_file
from apps.writeback.access import store_of_kind, writable_sources
from apps.writeback.operation import Outcome
from apps.writeback.views.answers import finished, form_page, posted


def import_file(request: SignedInRequest) -> HttpResponse:
    initial, sources = {"source_id": request.GET.get("source")}, stores_to_write_to(request)
    form = forms.ImportForm(posted(request), request.FILES or None, sources=sources, initial=initial)

    def act(data: dict[str, Any]) -> HttpResponse:
        source = data["source_id"]
        importing = whole_store.import_chats(source, chats_in_file(data["file"]), overwrite=data["overwrite"])
        preview = importing.preview(request.user)
        context: dict[str, Any] = {"source": source, "back": list_url(source)}
        basis = request.POST.get("basis")
        if basis != preview.basis and _count(preview.result, "replaced"):
            context |= {"carried": base64.b64encode(data["file"]).decode(), "has_changed": bool(basis)}
            return render(request, "chats/overwrite.html", context | _results(source, preview))
        outcome = importing.run(request.user, basis=preview.basis)
        return render(request, "chats/imported.html", context | _results(source, outcome))

    return form_page(request, form, act, heading="Import chats", verb="Import", back=reverse("chats:list"))


def _results(source: Source, outcome: Outcome[ImportSummary]) -> dict[str, Any]:
    """Each entry of an import, with the chat that now has its id."""
    chats = {chat.native_id: chat for chat in Chat.objects.in_store().filter(source=source).only("native_id", "title")}
    return {
        "outcome": outcome,
        "lines": [(line, chats.get(line.chat_id)) for line in outcome.result.lines],
        "added": _count(outcome.result, "imported"),
        "replaced": _count(outcome.result, "replaced"),
    }


def _count(summary: ImportSummary, outcome: str) -> int:
    return sum(line.outcome == outcome for line in summary.lines)


def wipe(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = store_of_kind(request.user, source_id, KIND)
    preview = whole_store.wipe(source, source.name).preview(request.user)

    def act(data: dict[str, Any]) -> HttpResponse:
        outcome = whole_store.wipe(source, data["confirm"]).run(request.user, basis=request.POST.get("basis", ""))
        return finished(request, outcome, f"Deleted {counted(outcome.result.total, 'chat')}.", list_url(source))

    form = forms.WipeForm(posted(request))
    form.fields["confirm"].label = f"Type {source.name} to confirm"
    context = {"heading": f"Wipe the chats of {source}?", "verb": "Wipe chats", "back": list_url(source)}
    return form_page(request, form, act, "chats/wipe.html", preview=preview, **context)


def stores_to_write_to(request: SignedInRequest) -> list[Source]:
    if sources := writable_sources(request.user, [KIND]):
        return sources
    raise Forbidden("There is no arc-llama store that you can write to. An admin can switch writing on under Sources.")


def list_url(source: Source) -> str:
    return f"{reverse('chats:list')}?source={source.pk}"
