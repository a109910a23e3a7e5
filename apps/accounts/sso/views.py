from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST, require_safe

from apps.accounts.access import SignedInRequest
from apps.accounts.models import Role
from apps.accounts.newcomers import open_to_everyone
from apps.accounts.sso import identities
from apps.accounts.sso.options import require_sso
from apps.core.next_page import next_page_or
from apps.lib.errors import Invalid


@login_not_required
@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    """Reached by a link: the content security policy lets no form lead to another site, even by a redirect."""
    require_sso()
    from apps.accounts.sso import oidc

    return HttpResponseRedirect(oidc.authorization_url(request, next_url=next_page_or(request, "/")))


@login_not_required
@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    require_sso()
    from apps.accounts.sso import oidc

    return oidc.finish(request)


@require_safe
def page(request: SignedInRequest) -> HttpResponse:
    require_sso()
    return _page(request)


@require_POST
@never_cache
def connect(request: SignedInRequest) -> HttpResponse:
    """A form, so that no other site can start it. It ends on a page of ours, which then moves on."""
    require_sso()
    from apps.accounts.sso import oidc

    url = oidc.authorization_url(request, connecting=request.user)
    response = render(request, "accounts/sso/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


@require_POST
def disconnect(request: SignedInRequest) -> HttpResponse:
    require_sso()
    connection = identities.connections().filter(user=request.user).first()
    if not connection or request.POST.get("connection", str(connection.pk)) != str(connection.pk):
        messages.error(request, "That connection has ended meanwhile. Nothing was changed.")
        return redirect("sso:page")
    identities.disconnect(request.user)
    messages.success(request, "Disconnected. Sign in with your password from now on.")
    return redirect("sso:page")


@require_POST
def invite(request: SignedInRequest) -> HttpResponse:
    require_sso()
    name, email, role = (request.POST.get(field, "") for field in ("name", "email", "role"))
    try:
        person = identities.invite_by_email(name, email, role, by=request.user)
    except Invalid as error:
        return _page(request, status=422, error=error)
    invited = f"{person.email} can now sign in as {person}, and read {open_to_everyone()}."
    messages.success(request, f"{invited} No mail was sent, so let them know.")
    return redirect("sso:page")


def _page(request: SignedInRequest, status: int = 200, **extra: Any) -> HttpResponse:
    context = {
        "connection": identities.connections().filter(user=request.user).first(),
        "invitations": identities.open_invitations().order_by("email"),
        "roles": Role.choices,
        "open_to_everyone": open_to_everyone(),
        "domains": require_sso().domains,
        "joining_role": require_sso().role,
    }
    return render(request, "accounts/sso/page.html", context | extra, status=status)
