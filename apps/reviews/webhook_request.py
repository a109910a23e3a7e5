"""One request to the webhook's server, and what its answer means."""

import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.http import parse_http_date_safe

from apps.lib.errors import Refusal

TIMEOUT_SECONDS = 10.0
LONGEST_PAUSE_SECONDS = 24 * 60 * 60


@dataclass(frozen=True, slots=True)
class Outcome:
    error: str = ""  # It never holds the address, which is a credential.
    may_pass: bool = False
    retry_at: datetime | None = None  # The server wants no request before this.


def post(url: str, text: str) -> Outcome:
    """Send a message. Redirects are not followed."""
    # Every command loads this module, and httpx would be a tenth of its start-up.
    import httpx

    from apps.core.outgoing import certificate_advice, client_for

    try:
        with (
            client_for(url, timeout=TIMEOUT_SECONDS) as client,
            client.stream("POST", url, json={"text": text}) as response,
        ):
            status = response.status_code
    except Refusal as refusal:
        return Outcome(str(refusal))
    except httpx.TimeoutException:
        return Outcome("It did not answer in time.", may_pass=True)
    except (httpx.HTTPError, UnicodeError) as error:
        if advice := certificate_advice(error):
            return Outcome(advice)
        return Outcome(f"It could not be reached ({type(error).__name__}).", may_pass=True)
    if response.is_success:
        return Outcome()
    if status < 500 and status not in (408, 429):
        return Outcome(f"It answered {status}.")
    return Outcome(f"It answered {status}.", may_pass=True, retry_at=_retry_at(response.headers.get("Retry-After", "")))


def _retry_at(header: str) -> datetime | None:
    """The time that a Retry-After header gives, as a number of seconds or as a date."""
    if header.isascii() and header.isdigit():
        seconds = float(header)
    elif timestamp := parse_http_date_safe(header):
        seconds = timestamp - time.time()
    else:
        return None
    if seconds <= 0:
        return None
    return timezone.now() + timedelta(seconds=min(seconds, LONGEST_PAUSE_SECONDS))
