from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.access import SignedInRequest


def go_to(request: SignedInRequest, url: str) -> HttpResponse:
    """Forms are sent by htmx even where the page then changes, so that a failure keeps what was typed."""
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def go_back(request: SignedInRequest, otherwise: str) -> HttpResponse:
    """To the page that a form was on, with its tab, sort and page, for a browser that cannot swap a part of it."""
    came_from = request.headers.get("Referer", "")
    is_ours = came_from.isprintable() and url_has_allowed_host_and_scheme(came_from, {request.get_host()})
    return HttpResponseRedirect(came_from if is_ours else otherwise)
