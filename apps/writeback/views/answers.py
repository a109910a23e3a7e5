"""The two shapes of page that change a store: a form, and a confirmation of what will go."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html

from apps.accounts.access import SignedInRequest
from apps.core.forms import show_refusal
from apps.lib.errors import Conflict, Invalid
from apps.writeback.operation import Operation, T, WriteOutcome

MAX_LISTED = 200


def posted(request: SignedInRequest) -> Any:
    return request.POST if request.method == "POST" else None


def form_page(
    request: SignedInRequest,
    form: forms.Form,
    act: Callable[[dict[str, Any]], HttpResponse],
    template: str = "writeback/form.html",
    **context: Any,
) -> HttpResponse:
    """Show a form, and call `act` once it is valid. A refusal comes back on its field, with all that was typed."""
    status = 422 if form.is_bound else 200
    if form.is_valid():
        try:
            return act(form.cleaned_data)
        except (Invalid, Conflict) as refusal:
            show_refusal(form, refusal)
            status = refusal.status
    return render(request, template, {"form": form, "max_listed": MAX_LISTED, **context}, status=status)


def confirmation_page(
    request: SignedInRequest,
    operation: Operation[T],
    *,
    done: Callable[[T], str],
    then: str,
    template: str = "writeback/confirm.html",
    **context: Any,
) -> HttpResponse:
    """Show what an operation would do, and do it once that very thing is confirmed."""

    def act(_: dict[str, Any]) -> HttpResponse:
        outcome = operation.run(request.user, basis=request.POST.get("basis", ""))
        return finished(request, outcome, done(outcome.result), then)

    # A page's Show button asks only for the preview of what was typed.
    form = forms.Form(None if "show" in request.POST else posted(request))
    return form_page(request, form, act, template, preview=operation.preview(request.user), **context)


def finished(
    request: SignedInRequest, outcome: WriteOutcome[Any], done: str, then: str, undo_label: str = "Undo"
) -> HttpResponse:
    if not outcome.changes_anything:
        messages.info(request, "Nothing needed to change.")
    elif outcome.change_id and outcome.files:
        undo = reverse("writeback:change", args=[outcome.change_id])
        messages.success(request, format_html('{} <a href="{}">{}…</a>', done, undo, undo_label))
    else:
        messages.success(request, done)
    return redirect(then)
