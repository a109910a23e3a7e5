"""Keeping Django's error pages to this machine, and letting them work there."""

from django.http import HttpRequest, HttpResponse, HttpResponseForbidden
from django.http.request import split_domain_port

from apps.core.middleware import Handler
from apps.core.proxy import is_from_this_machine
from config.environment import LOOPBACK_NAMES


def only_this_machine(get_response: Handler) -> Handler:
    """Refuse a request that came through a proxy or under another name. Django's refusal would show the settings."""

    def middleware(request: HttpRequest) -> HttpResponse:
        host, _ = split_domain_port(request.headers.get("Host", ""))
        if host.strip("[]") not in LOOPBACK_NAMES or not is_from_this_machine(request):
            return HttpResponseForbidden("The development server answers this machine only.")
        response = get_response(request)
        if response.status_code in (404, 500):
            del response["Content-Security-Policy"]  # Django's error pages have inline styles and scripts.
        return response

    return middleware
