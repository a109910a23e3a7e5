"""A person's API tokens, and for an admin everyone else's."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from apps.accounts.access import SignedInRequest, require_admin
from apps.accounts.credentials import create_token, expiry_in, revoke_with_offspring, working_tokens
from apps.accounts.models import ApiToken, TokenScope
from apps.core.forms import show_refusal
from apps.lib.errors import Invalid

LIFETIMES = [("", "Never expires"), *((days, f"Expires in {days} days") for days in (7, 30, 90, 365))]


class TokenForm(forms.Form):
    label = forms.CharField(
        required=False,
        max_length=100,
        widget=forms.TextInput(
            {"size": 24, "placeholder": "What it is for", "aria-label": "Label of the new token", "autocomplete": "off"}
        ),
    )
    scope = forms.ChoiceField(
        choices=TokenScope.choices, required=False, widget=forms.Select({"aria-label": "What it may do"})
    )
    days = forms.TypedChoiceField(
        choices=LIFETIMES, coerce=int, empty_value=None, required=False, widget=forms.Select({"aria-label": "Expiry"})
    )


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def tokens(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request)
    form = TokenForm(request.POST, auto_id="%s")
    if form.is_valid():
        scope = form.cleaned_data["scope"] or TokenScope.FULL
        expires_at = expiry_in(form.cleaned_data["days"])
        label = form.cleaned_data["label"]
        try:
            secret = create_token(request.user, label, scope=scope, expires_at=expires_at, by=request.user)
        except Invalid as error:
            show_refusal(form, error)
        else:
            return _page(request, secret=secret)
    return _page(request, status=422, form=form)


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
        "form": TokenForm(auto_id="%s", initial={"scope": TokenScope.FULL}),
        "tokens": listed.filter(user=request.user),
        "others": listed.exclude(user=request.user) if request.user.is_admin else (),
    }
    return render(request, "accounts/tokens.html", context | extra, status=status)
