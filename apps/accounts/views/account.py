"""A person's own password."""

from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_safe

from apps.accounts.access import SignedInRequest
from apps.accounts.credentials import working_tokens
from apps.accounts.passwords import needs_current_password, set_password, takes_account_back
from apps.accounts.team import resets_of
from apps.core.templatetags.formats import counted
from apps.lib.errors import Invalid


@require_safe
def account(request: SignedInRequest) -> HttpResponse:
    return _page(request)


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters()
def password(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("accounts:account")
    new = request.POST.get("password", "")
    ending = _ended_by_a_new_password(request)
    try:
        if new != request.POST.get("again"):
            raise Invalid("again", "The two passwords differ.")
        set_password(request, new, request.POST.get("current", ""))
    except Invalid as error:
        return _page(request, status=422, errors={error.field: error.message})
    messages.success(request, "Your password is set, and your other browsers are signed out.")
    if ending:
        messages.info(request, f"That also ended {ending}.")
    return redirect("accounts:account")


def _ended_by_a_new_password(request: SignedInRequest) -> str:
    """In words, and empty if it ends nothing."""
    if not takes_account_back(request):
        return ""
    ending = []
    if tokens := working_tokens().filter(user=request.user).count():
        ending.append(f"your {counted(tokens, 'token')}")
    if SocialAccount.objects.filter(user=request.user).exists():
        ending.append("your single sign-on connection")
    return " and ".join(ending)


def _page(request: SignedInRequest, status: int = 200, **extra: Any) -> HttpResponse:
    context = {
        "resets": resets_of(request.user),
        "needs_current": needs_current_password(request),
        "ending": _ended_by_a_new_password(request),
    }
    return render(request, "accounts/account.html", context | extra, status=status)
