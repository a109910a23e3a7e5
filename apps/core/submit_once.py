"""Carries out a form once, however often the browser sends it.

A submission is known by a key that comes with it: the CSRF token, which Django masks anew for each page, or the header
that `static/js/requests.js` adds. The same values under the same key, twice in a row, are a double click or a retry.
"""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.cache import cache
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect

from apps.core.locks import lock
from apps.core.middleware import Handler

REMEMBERED_FOR_S = 600
LOCK_NAME_LENGTH = 3  # Keys share 4,096 locks, since each lock is a file that stays.


def submit_once(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        key = _key_of(request)
        if not key:
            return get_response(request)
        values = _values_of(request)
        with lock(f"form-{key[:LOCK_NAME_LENGTH]}"):
            earlier = cache.get(f"form:{key}")
            if earlier and earlier["values"] == values:
                return _already_done(request, earlier["led_to"])
            writes = WriteDetector()
            with connection.execute_wrapper(writes):
                response = get_response(request)
            # A preview, a download or a refusal changed nothing, and may be asked for again.
            if writes.found and response.status_code < 400:
                led_to = response.get("Location") or response.get("HX-Redirect")
                cache.set(f"form:{key}", {"values": values, "led_to": led_to}, REMEMBERED_FOR_S)
            return response

    return middleware


class WriteDetector:
    """Notes whether any query changed a row. A write to a store does too, since it is audited."""

    def __init__(self) -> None:
        self.found = False

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            self.found = True
        return execute(sql, *rest)


def _key_of(request: HttpRequest) -> str | None:
    if request.method != "POST" or request.path.startswith("/api/") or not request.user.is_authenticated:
        return None
    sent = request.headers.get("X-Submission") or request.POST.get("csrfmiddlewaretoken")
    if not sent:
        return None
    return _digest([request.user.pk, sent])


def _values_of(request: HttpRequest) -> str:
    uploads = [(upload.name, upload.size) for field in request.FILES for upload in request.FILES.getlist(field)]
    return _digest([request.get_full_path(), list(request.POST.lists()), uploads])


def _digest(value: object) -> str:
    """Keyed with the installation's secret, because a form may hold a password."""
    return salted_hmac(__name__, ascii(value), algorithm="sha256").hexdigest()


def _already_done(request: HttpRequest, led_to: str | None) -> HttpResponse:
    messages.info(request, "That was sent twice, and done once.")
    address = led_to or _sending_page(request)
    if "HX-Request" in request.headers:
        return HttpResponseClientRedirect(address)
    return HttpResponseRedirect(address)


def _sending_page(request: HttpRequest) -> str:
    address = request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(address, allowed_hosts={request.get_host()}):
        return address
    return "/"
