import base64
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from apps.accounts.access import SignedInRequest
from apps.chats import editing, forms
from apps.chats.models import KIND
from apps.core.templatetags.formats import counted
from apps.sources.models import Source
from apps.stores.arc_llama.exchange import chats_in_file
from apps.stores.arc_llama.operations import list_chats
from apps.stores.errors import Forbidden
from apps.writeback.access import store_of_kind, writable_sources
from apps.writeback.native_ids import session_ids
from apps.writeback.views.answers import finished, form_page, posted


def import_file(request: SignedInRequest) -> HttpResponse:
    initial, sources = {"source_id": request.GET.get("source")}, stores_to_write_to(request)
    form = forms.ImportForm(posted(request), request.FILES or None, sources=sources, initial=initial)

    def act(data: dict[str, Any]) -> HttpResponse:
        source, basis = data["source_id"], request.POST.get("basis")
        importing = editing.import_chats(source, chats_in_file(data["file"]), overwrite=data["overwrite"])
        outcome, carried = importing.preview(request.user), ""
        if basis != outcome.basis and any(line.outcome == "replaced" for line in outcome.result.lines):
            carried = base64.b64encode(data["file"]).decode()
        else:
            outcome = importing.run(request.user, basis=outcome.basis)
        ids = session_ids(source)
        lines = [(line, ids.get(line.chat_id)) for line in outcome.result.lines]
        context = {"source": source, "outcome": outcome, "lines": lines, "carried": carried, "back": list_url(source)}
        return render(request, "chats/imported.html", context)

    return form_page(request, form, act, heading="Import chats", verb="Import", back=reverse("chats:list"))


def wipe(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = store_of_kind(request.user, source_id, KIND)
    preview = editing.wipe(source, source.name).preview(request.user)

    def act(data: dict[str, Any]) -> HttpResponse:
        outcome = editing.wipe(source, data["confirm"]).run(request.user, basis=request.POST.get("basis", ""))
        return finished(request, outcome, f"Deleted {counted(outcome.result, 'chat')}.", list_url(source))

    form = forms.WipeForm(posted(request))
    form.fields["confirm"].label = f"Type {source.name} to confirm"
    context = {"heading": f"Wipe the chats of {source}?", "verb": "Wipe chats", "back": list_url(source)}
    return form_page(request, form, act, "chats/wipe.html", preview=preview, chats=list_chats(source.root), **context)


def stores_to_write_to(request: SignedInRequest) -> list[Source]:
    if sources := writable_sources(request.user, [KIND]):
        return sources
    raise Forbidden("There is no arc-llama store that you can write to. An admin can switch writing on under Sources.")


def list_url(source: Source) -> str:
    return f"{reverse('chats:list')}?source={source.pk}"
