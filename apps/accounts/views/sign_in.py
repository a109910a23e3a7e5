from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from apps.accounts.access import require_admin
from apps.accounts.credentials import use_sign_in_link, user_of_link
from apps.accounts.models import User
from apps.accounts.passwords import CAME_BY_LINK
from apps.accounts.team import recent_reset_of


@login_not_required
@never_cache
@require_GET
def link(request: HttpRequest, secret: str) -> HttpResponse:
    _sign_in(request, secret)
    return redirect("/") if request.user.is_authenticated else _link_used(request)


@login_not_required
@never_cache
@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """A link that is sent to someone waits for a button, since chat and mail programs fetch links to preview them."""
    if request.method == "POST":
        return redirect("accounts:account") if _sign_in(request, secret) else _link_used(request)
    person = user_of_link(secret)
    return render(request, "accounts/join.html", {"person": person}) if person else _link_used(request)


@login_not_required
def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """Stands in for the Django admin's own form, which is not throttled."""
    if not isinstance(request.user, User):
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
    require_admin(request.user)
    return redirect("admin:index")


def tell_of_reset(request: HttpRequest, user: User, **kwargs: Any) -> None:
    """At every sign-in for a while: a notice that could be dismissed could be dismissed by the link's holder."""
    if reset := recent_reset_of(user):
        notice = (
            f"{reset.actor} reset your password on {reset.at.day} {reset.at:%b} and got a link that signs in as you. "
            "If you did not ask for it, set a new password under Settings, which ends whatever was made with that link."
        )
        messages.warning(request, notice, fail_silently=True)


def _sign_in(request: HttpRequest, secret: str) -> bool:
    if user := use_sign_in_link(secret):
        login(request, user, backend="allauth.account.auth_backends.AuthenticationBackend")
        request.session[CAME_BY_LINK] = user.pk
    return user is not None


def _link_used(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/link_used.html", status=403)
