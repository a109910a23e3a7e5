from django.http import HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.access import SignedInRequest


def go_to(request: SignedInRequest, url: str) -> HttpResponse:
    """Forms are sent by htmx even where the page then changes, so that a failure keeps what was typed."""
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
