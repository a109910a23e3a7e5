from pathlib import Path
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.forms import show_refusal
from apps.lib.errors import Conflict, Invalid
from apps.source_pages.forms import AddForm
from apps.stores.registry import FORMATS, STORE_FORMATS
from apps.sync.adding import add_folder, undiscovered_stores
from apps.sync.previews import preview_folder
from apps.sync.run import import_source


@require_http_methods(["GET", "POST"])
def add(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    folder = request.GET.get("folder", "").strip()
    context: dict[str, Any] = {"folder": folder, "formats": STORE_FORMATS}
    if not folder:
        context["suggestions"] = [(FORMATS[kind].label, str(root)) for kind, root in undiscovered_stores()]
        return render(request, "source_pages/add.html", context)
    is_sent = request.method == "POST"
    status = 422 if is_sent else 200
    try:
        previews = preview_folder(Path(folder), by=request.user)
    except Invalid as error:
        return render(request, "source_pages/add.html", context | {"folder_error": error.message}, status=status)
    form = AddForm(request.POST if is_sent else None, previews, request.user)
    ticked = [preview.key for preview in previews if not preview.purged]
    if is_sent:
        ticked = request.POST.getlist("stores")
    if form.is_valid():
        try:
            return _import(request, Path(folder), ticked, form)
        except (Invalid, Conflict) as error:
            show_refusal(form, error)
    has_new = not all(preview.added for preview in previews)
    context |= {"form": form, "previews": previews, "ticked": ticked, "has_new": has_new}
    return render(request, "source_pages/add.html", context, status=status)


def _import(request: SignedInRequest, folder: Path, keys: list[str], form: AddForm) -> HttpResponse:
    sources = add_folder(folder, by=request.user, stores=keys, **form.cleaned_data)
    for source in sources:
        import_source.ask(source.pk)
        messages.success(request, f"Added {source}. {source.who_reads}")
    return redirect("sources:sources")
