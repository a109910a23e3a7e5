"""A person's API tokens, and for an admin everyone else's."""

from typing import Any

from django.contrib import messages
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from apps.accounts.access import SignedInRequest, require_admin
from apps.accounts.credentials import create_token, revoke_with_offspring, working_tokens
from apps.accounts.models import ApiToken
from apps.lib.errors import Invalid


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def tokens(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request)
    try:
        return _page(request, secret=create_token(request.user, request.POST.get("label", ""), by=request.user))
    except Invalid as error:
        return _page(request, status=422, error=error.message)


@require_POST
def revoke_own(request: SignedInRequest, token_id: int) -> HttpResponse:
    return _revoke(request, get_object_or_404(request.user.tokens, pk=token_id))


@require_POST
def revoke_any(request: SignedInRequest, token_id: int) -> HttpResponse:
    require_admin(request.user)
    return _revoke(request, get_object_or_404(ApiToken, pk=token_id))


def _revoke(request: SignedInRequest, token: ApiToken) -> HttpResponse:
    revoked = revoke_with_offspring(token, by=request.user)
    if revoked:
        messages.success(request, f"Revoked {', '.join(map(str, revoked))}.")
    else:
        messages.info(request, f"{token} had been revoked already.")
    return redirect("accounts:tokens")


def _page(request: SignedInRequest, status: int = 200, **extra: Any) -> HttpResponse:
    listed = working_tokens().order_by(Lower("user__username"), "-pk")
    context = {
        "tokens": listed.filter(user=request.user),
        "others": listed.exclude(user=request.user) if request.user.is_admin else (),
    }
    return render(request, "accounts/tokens.html", context | extra, status=status)
