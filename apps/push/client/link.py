"""The connection to a team server. Every request is safe to repeat, so one that gets no answer is repeated."""

import itertools
import random
import time
from collections.abc import Callable
from typing import TypeVar

import httpx
import msgspec
import zstandard

from apps.core.outgoing import PROXY_SIGN_IN, certificate_advice, client_for, is_loopback, proxy_advice, route_advice
from apps.lib.errors import Invalid, Refusal
from apps.lib.text import clean
from apps.push import messages

T = TypeVar("T")

TIMEOUT = httpx.Timeout(300, connect=10)
FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 60
TRIES = 8  # About a minute of pauses.
TRIES_AFTER_A_FAULT = 3
AWAY = (408, 429, 502, 503, 504)
TOO_LARGE = "It is more than the server, or a proxy in front of it, takes in one request."


class Stopped(Refusal):
    """Nothing can be pushed until someone acts."""


class Away(Stopped):
    """The server cannot be reached just now."""


class TurnedDown(Refusal):
    """The server will not take this request, though it may take others."""


class Link:
    def __init__(self, url: str, token: str, key: str, tell: Callable[[str], None], *, tries: int = TRIES) -> None:
        """`key` is the machine's. A machine that is only joining has no token."""
        address = _address(url)
        if address.scheme == "http" and not is_loopback(address.host):
            tell("warning: over http://, the token and the sessions travel unencrypted.")
        self.url = str(address).rstrip("/")
        self.tell = tell
        self.tries = tries
        headers = {messages.VERSION_HEADER: str(messages.VERSION), messages.MACHINE_HEADER: key}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self.http = client_for(address, base_url=f"{self.url}/api/v1/push", headers=headers, timeout=TIMEOUT)

    def get(self, route: str, shape: type[T]) -> T:
        return self._decoded(self._request("GET", route), shape)

    def ask(self, method: str, route: str, message: object, shape: type[T]) -> T:
        body = zstandard.compress(msgspec.json.encode(message))
        return self._decoded(self._request(method, route, body, {"Content-Type": "application/zstd"}), shape)

    def send(self, method: str, route: str, message: object = None) -> None:
        self.ask(method, route, message, dict)

    def _request(
        self, method: str, route: str, body: bytes | None = None, headers: dict[str, str] | None = None
    ) -> httpx.Response:
        for attempt in itertools.count(1):
            try:
                response = self.http.request(method, route, content=body, headers=headers)
            except httpx.RequestError as error:
                advice = certificate_advice(error) or proxy_advice(error)
                if advice:
                    raise Stopped(f"{self.url} cannot be pushed to. {advice}") from None
                reason = str(error).rstrip(".") or type(error).__name__
            else:
                status = response.status_code
                if status not in AWAY and (status < 500 or attempt >= TRIES_AFTER_A_FAULT):
                    break
                reason = f"{status} {response.reason_phrase}"
            self._back_off(attempt, reason)
        return response

    def _back_off(self, attempt: int, reason: str) -> None:
        if attempt >= self.tries:
            advice = route_advice(self.url)
            raise Away(f"{self.url} does not answer ({reason}). Push again to go on from here. {advice}".rstrip())
        # Varied, so that the machines that lost one server do not all come back at once.
        pause_s = min(LONGEST_PAUSE_S, FIRST_PAUSE_S * 2 ** min(attempt - 1, 10)) * random.uniform(0.8, 1.2)
        self.tell(f"warning: {self.url} does not answer ({reason}). Trying again in {pause_s:.1f} s.")
        time.sleep(pause_s)

    def _decoded(self, response: httpx.Response, shape: type[T]) -> T:
        if response.status_code == 401:
            raise Stopped(
                f"{self.url} does not accept the token: it is revoked, expired or mistyped. "
                "Join again with a link from Settings → Machines there, or set TRACEDESK_TOKEN to a new one. "
                "What was pushed stays as it is shared: narrow it under Settings → Sharing there."
            )
        if response.status_code == 407:
            raise Stopped(f"{self.url} cannot be pushed to. {PROXY_SIGN_IN}")
        if response.is_redirect:
            raise Stopped(f"{self.url} redirects to {clean(response.headers.get('Location', ''))}. Push to that site.")
        if response.status_code == 404 and response.url.path.endswith(("/push/sources", "/push/join")):
            raise Stopped(f"{self.url} takes no pushes. Check the address, or upgrade Tracedesk on the server.")
        if response.status_code == 403:
            raise Stopped(_detail(response))
        if not response.is_success:
            raise TurnedDown(_detail(response))
        try:
            return msgspec.json.decode(response.content, type=shape)
        except (msgspec.DecodeError, UnicodeError):
            raise Stopped(f"{self.url} does not answer like a Tracedesk server. Check the address.") from None


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host or address.userinfo or address.query:
        raise Invalid("URL", "It should look like https://tracedesk.example.com.")
    return address


def _detail(response: httpx.Response) -> str:
    try:
        detail = response.json()["detail"]
        return clean(detail if isinstance(detail, str) else " ".join(fault["msg"] for fault in detail))
    except (ValueError, LookupError, TypeError):
        status = f"The server answered {response.status_code} {response.reason_phrase}."
        return TOO_LARGE if response.status_code == 413 else status
