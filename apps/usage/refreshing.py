"""Taking a newer price list, from its publisher or from a file. Nothing is fetched unless an admin asks."""

import time
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.templatetags.formats import counted
from apps.lib.errors import Refusal
from apps.usage import fetched_list, repricing

MAX_BYTES = 30 * 1024 * 1024
TIMEOUT_S = 30
OFF = "off"


class Refreshed(NamedTuple):
    listed_models: int
    repriced_requests: int  # Of those that count for the admin.

    @property
    def in_words(self) -> str:
        start = f"The price list is refreshed, and has {counted(self.listed_models, 'model')}."
        if not self.repriced_requests:
            return f"{start} That changes the cost of no request."
        return f"{start} That changes the cost of {counted(self.repriced_requests, 'request')}."


def may_fetch() -> bool:
    return settings.PRICES_URL != OFF


def refresh_prices(admin: User | None, file: Path | None = None) -> Refreshed:
    """Fetch or read a list, check it, and reprice history by it. A command has no `admin`."""
    if admin:
        require_admin(admin)
    try:
        data = _read(file) if file else _download()
        snapshot = fetched_list.check(data)
    except Refusal as refusal:
        raise Refusal(f"{refusal} Prices stay as they were.") from None
    models = sum(len(provider.models) for provider in snapshot.providers)
    with repricing.between_syncs():
        fetched_list.store(data)
        changed = repricing.apply_price_list()
        audit(admin, "price.refresh", "Price list", models=models, from_a_file=bool(file))
    return Refreshed(models, repricing.count_for(admin, changed))


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refusal(f"{file} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise Refusal(f"{file} is too large to be a price list.")
    return data


def _download() -> bytes:
    if not may_fetch():
        raise Refusal("TRACEDESK_PRICES_URL is off. Use `tracedesk prices refresh --file FILE`.")
    import httpx  # These are slow to import, and seldom needed.
    from genai_prices.update_prices import DEFAULT_UPDATE_URL

    from apps.core.outgoing import certificate_advice, client_for

    url = httpx.URL(settings.PRICES_URL or DEFAULT_UPDATE_URL)
    failed = f"The price list could not be fetched from {url.host}."
    data = bytearray()
    deadline = time.monotonic() + TIMEOUT_S
    try:
        with client_for(url, timeout=TIMEOUT_S, follow_redirects=True) as client, client.stream("GET", url) as answer:
            if not answer.is_success:
                raise Refusal(f"{failed} It answered with the status {answer.status_code}.")
            for chunk in answer.iter_bytes():
                data += chunk
                if len(data) > MAX_BYTES or time.monotonic() > deadline:
                    raise Refusal(f"{failed} Its answer is too large or too slow.")
    except httpx.HTTPError as error:
        advice = certificate_advice(error) or "Check the network, or use `tracedesk prices refresh --file FILE`."
        raise Refusal(f"{failed} {advice}") from None
    return bytes(data)
