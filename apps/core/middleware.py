from collections.abc import Callable
from urllib.parse import unquote
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin

from apps.stores.errors import Refusal

Handler = Callable[[HttpRequest], HttpResponse]

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
# Swagger UI sets styles from script and draws its icons from data: URLs. It shows no imported text as markup.
API_DOCS_POLICY = f"{POLICY}; style-src 'self' 'unsafe-inline'; img-src 'self' data:"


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
    """Shows a refusal that no view caught: as a page, or as the text of htmx's inline error."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refusal):
            return None
        if "HX-Request" in request.headers:
            return HttpResponse(str(exception), status=exception.status, content_type="text/plain; charset=utf-8")
        context = {"heading": "That could not be done", "explanation": str(exception)}
        return render(request, "error.html", context, status=exception.status)
