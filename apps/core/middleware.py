import logging
import time
from collections.abc import Callable
from urllib.parse import unquote
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject

from apps.core.failures import only_a_form, refusal_for, refusal_response
from apps.core.views import healthz
from apps.lib.errors import Refusal

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
# Swagger UI sets styles from script and draws its icons from data: URLs. It shows no imported text as markup.
API_DOCS_POLICY = f"{POLICY}; style-src 'self' 'unsafe-inline'; img-src 'self' data:"


def health_check(get_response: Handler) -> Handler:
    """Probes call by plain HTTP and by whatever address the container has, so no check of either applies."""
    return lambda request: healthz(request) if request.path == "/healthz" else get_response(request)


def request_log(get_response: Handler) -> Handler:
    """Names the route and not the URL, which can hold a secret or what someone searched for."""

    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        if logger.isEnabledFor(logging.INFO):
            fields = {
                "method": request.method,
                "route": f"/{request.resolver_match.route}" if request.resolver_match else None,
                "status": response.status_code,
                "duration_ms": round((time.perf_counter() - started) * 1000),
                "address": request.META["REMOTE_ADDR"],
                "person_id": identified_person_id(request),
            }
            logger.info("request", extra={"fields": fields})
        return response

    return middleware


def identified_person_id(request: HttpRequest) -> int | None:
    """Who the request turned out to be from. Unlike `request.user`, this never asks the database."""
    user = getattr(request, "user", None)
    if isinstance(user, SimpleLazyObject):
        user = getattr(request, "_cached_user", None)
    return getattr(user, "pk", None)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        policy = API_DOCS_POLICY if request.path == "/api/v1/docs" else POLICY
        response.headers.setdefault("Content-Security-Policy", policy)
        # One URL answers with a page or a fragment, and Back must not show the fragment.
        patch_vary_headers(response, ["HX-Request"])
        return response

    return middleware


def viewer_time_zone(get_response: Handler) -> Handler:
    """Pages show times in the zone that the browser reported in a cookie."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            zone = ZoneInfo(unquote(request.COOKIES.get("tracedesk_zone", "UTC")))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            zone = ZoneInfo("UTC")
        with timezone.override(zone):
            return get_response(request)

    return middleware


class RefusalPage(MiddlewareMixin):
    """Shows a refusal that no view caught, and any failure that is no fault of the program as one."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, Refusal):
            return refusal_response(request, exception)
        if refusal := refusal_for(exception):
            logger.warning("Answered %s: %s (%s)", refusal.status, refusal, exception)
            return refusal_response(request, refusal)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and request.method == "GET" and not request.path.startswith("/api/"):
            return only_a_form(request, response["Allow"])
        return response
