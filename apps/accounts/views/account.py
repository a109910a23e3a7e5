"""A person's own password and tokens."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest
from apps.accounts.credentials import create_token, revoke_token, with_offspring
from apps.accounts.passwords import needs_current_password, set_password
from apps.accounts.team import resets_of
from apps.stores.errors import Invalid


@require_safe
def account(request: SignedInRequest) -> HttpResponse:
    return _page(request)


@require_POST
@sensitive_post_parameters()
def password(request: SignedInRequest) -> HttpResponse:
    new = request.POST.get("password", "")
    try:
        if new != request.POST.get("again"):
            raise Invalid("again", "The two passwords differ.")
        set_password(request, new, request.POST.get("current", ""))
    except Invalid as error:
        return _page(request, status=422, errors={error.field: error.message})
    messages.success(request, "Your password is set, and your other browsers are signed out.")
    return redirect("accounts:account")


@require_POST
@never_cache
def new_token(request: SignedInRequest) -> HttpResponse:
    try:
        return _page(request, secret=create_token(request.user, request.POST.get("label", ""), by=request.user))
    except Invalid as error:
        return _page(request, status=422, errors={error.field: error.message})


@require_POST
def revoke(request: SignedInRequest, token_id: int) -> HttpResponse:
    token, *offspring = with_offspring(get_object_or_404(request.user.tokens, pk=token_id))
    for each in (token, *offspring):
        revoke_token(each, by=request.user)
    others = f", and what was made with it: {', '.join(map(str, offspring))}" if offspring else ""
    messages.success(request, f"Revoked {token}{others}.")
    return redirect("accounts:account")


def _page(request: SignedInRequest, status: int = 200, **extra: Any) -> HttpResponse:
    context = {
        "tokens": request.user.tokens.filter(revoked_at=None).select_related("made_with").order_by("-pk"),
        "resets": resets_of(request.user),
        "needs_current": needs_current_password(request),
    }
    return render(request, "accounts/account.html", context | extra, status=status)
