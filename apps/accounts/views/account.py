"""A person's own password."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_safe

from apps.accounts.access import SignedInRequest
from apps.accounts.passwords import needs_current_password, set_password
from apps.accounts.team import resets_of
from apps.stores.errors import Invalid


@require_safe
def account(request: SignedInRequest) -> HttpResponse:
    return _page(request)


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters()
def password(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("accounts:account")
    new = request.POST.get("password", "")
    try:
        if new != request.POST.get("again"):
            raise Invalid("again", "The two passwords differ.")
        set_password(request, new, request.POST.get("current", ""))
    except Invalid as error:
        return _page(request, status=422, errors={error.field: error.message})
    messages.success(request, "Your password is set, and your other browsers are signed out.")
    return redirect("accounts:account")


def _page(request: SignedInRequest, status: int = 200, **extra: Any) -> HttpResponse:
    context = {"resets": resets_of(request.user), "needs_current": needs_current_password(request)}
    return render(request, "accounts/account.html", context | extra, status=status)
