from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from apps.accounts.access import SignedInRequest
from apps.core.confirming import NotAsShown
from apps.core.forms import show_refusal
from apps.core.next_page import next_page_or
from apps.lib.errors import Invalid
from apps.purge.loss import Loss, loss_of_source
from apps.purge.retention import RetentionChange, change_settings, loss_by_retention
from apps.source_pages.forms import SettingsForm
from apps.sources.access import can_read, listed_source, name_for, require_manager
from apps.sources.models import Source


@require_http_methods(["GET", "POST"])
def source_settings(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = listed_source(request.user, source_id)
    require_manager(source, request.user)
    form = SettingsForm(request.POST if request.method == "POST" else None, source, request.user)
    back = next_page_or(request, reverse("sources:sources"))
    if form.is_valid():
        try:
            _save(request, listed_source(request.user, source_id), form)
            return HttpResponseRedirect(back)
        except NotAsShown as refusal:
            return _confirmation(request, source, form, back, refusal)
        except Invalid as error:
            show_refusal(form, error)
    context = {
        "source": source,
        "name": name_for(source, request.user),
        "readable": can_read(source, request.user),
        "form": form,
        "back": back,
        "loss": loss_of_source(source),
    }
    return render(request, "source_pages/settings.html", context, status=422 if form.errors else 200)


def _save(request: SignedInRequest, source: Source, form: SettingsForm) -> None:
    """Save the changes. Raises `NotAsShown` if they would remove sessions, until a confirmation has counted those."""
    if not form.changes:
        messages.info(request, "Nothing was changed.")
        return
    shown = request.POST.get("shown", Loss().fingerprint)
    change = change_settings(source, by=request.user, shown=shown, **form.changes)
    messages.success(request, _in_words(source, form, change))


def _in_words(source: Source, form: SettingsForm, change: RetentionChange) -> str:
    sentences = ["The settings were saved."]
    if form.changes.keys() & {"visibility", "owner"}:
        sentences.append(source.who_reads)
    if change.loss.sessions:
        sentences.append(f"Purged {change.loss}.")
    if change.sessions_may_return:
        occasion = "push" if source.machine else "sync"
        sentences.append(f"Expired sessions that it now covers return at the next {occasion}, if their files exist.")
    return " ".join(sentences)


def _confirmation(
    request: SignedInRequest, source: Source, form: SettingsForm, back: str, refusal: NotAsShown
) -> HttpResponse:
    days = form.cleaned_data["retention_days"]
    was_confirmed = "shown" in request.POST
    context = {
        "source": source,
        "name": name_for(source, request.user),
        "days": days,
        "loss": loss_by_retention(source, days, request.user),
        "sent": [(key, value) for key, value in request.POST.items() if key not in ("csrfmiddlewaretoken", "shown")],
        "back": back,
        "refusal": refusal if was_confirmed else None,
    }
    return render(request, "source_pages/confirm_retention.html", context, status=409 if was_confirmed else 200)
