"""The limit on how often one person or address may ask. Each process counts for itself, in memory."""

import math
import threading
import time
from ipaddress import ip_network
from typing import TypeVar

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from apps.core.failures import TooFrequent, refusal_response
from apps.core.middleware import Handler, identified_person_id
from apps.core.proxy import is_from_this_machine

K = TypeVar("K")
V = TypeVar("V")

BURST_S = 20  # This many seconds' allowance can be spent at once.
MAX_REMEMBERED = 10_000


class RateLimit:
    """A token or cookie counts against its address until it has once proved good, so making them up gains nothing."""

    def __init__(self, get_response: Handler) -> None:
        self._get_response = get_response
        self._lock = threading.Lock()
        self._people: dict[int, str] = {}  # By the hash of their credentials.
        self._paid_off_at: dict[str, float] = {}  # When each asker has their whole allowance back.

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not settings.REQUESTS_PER_SECOND or is_from_this_machine(request):
            return self._get_response(request)
        credentials = hash((request.META.get("HTTP_AUTHORIZATION"), request.COOKIES.get(settings.SESSION_COOKIE_NAME)))
        if wait_s := self._spend(self._people.get(credentials) or _network_of(request)):
            return refusal_response(request, TooFrequent(settings.REQUESTS_PER_SECOND, wait_s))
        had_credentials = "HTTP_AUTHORIZATION" in request.META or settings.SESSION_COOKIE_NAME in request.COOKIES
        response = self._get_response(request)
        if had_credentials and (person_id := identified_person_id(request)):
            with self._lock:
                _remember(self._people, credentials, f"person {person_id}")
        return response

    def _spend(self, asker: str) -> int:
        """Returns how many seconds to wait, or 0 if the request may go on."""
        with self._lock:
            now = time.monotonic()
            debt_s = max(self._paid_off_at.get(asker, now) - now, 0) + 1 / settings.REQUESTS_PER_SECOND
            if debt_s > BURST_S:
                return math.ceil(debt_s - BURST_S)
            _remember(self._paid_off_at, asker, now + debt_s)
            return 0


def _network_of(request: HttpRequest) -> str:
    """One IPv6 customer has a whole /64."""
    address: str = request.META["REMOTE_ADDR"]
    return str(ip_network(f"{address}/64", strict=False)) if ":" in address else address


def _remember(table: dict[K, V], key: K, value: V) -> None:
    """Forgets the entry that has gone unused the longest."""
    table.pop(key, None)
    table[key] = value
    if len(table) > MAX_REMEMBERED:
        del table[next(iter(table))]
