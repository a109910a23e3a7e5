"""The routes that a machine calls. They have a version of their own, and are left out of the public schema."""

from typing import Annotated

import msgspec
from django.http import HttpRequest, HttpResponse
from ninja import Path, Router

from apps.accounts.access import PushToken, SignedInRequest
from apps.push import messages
from apps.push.server import configs, joining, machines, sessions, sources, withdrawing
from apps.push.server.bodies import MAX_GREETING_BYTES, admit, check_version, read_body

router = Router(tags=["push"], auth=PushToken())

Alias = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]


@router.post("/push/join", auth=None, include_in_schema=False)
def join(request: HttpRequest) -> HttpResponse:
    check_version(request)
    return _answer(joining.join(read_body(request, messages.Joining, MAX_GREETING_BYTES)))


@router.get("/push/sources", include_in_schema=False)
def get_overview(request: SignedInRequest) -> HttpResponse:
    """Every version asks this first, and so learns here if it must be upgraded."""
    return _answer(sources.overview(admit(request)))


@router.put("/push/machine", include_in_schema=False)
def greet(request: SignedInRequest) -> HttpResponse:
    machines.greet(admit(request), read_body(request, messages.Greeting, MAX_GREETING_BYTES))
    return _answer({})


@router.delete("/push/machine", include_in_schema=False)
def leave(request: SignedInRequest) -> HttpResponse:
    machines.leave(admit(request))
    return _answer({})


@router.get("/push/sources/{alias}", include_in_schema=False)
def get_holdings(request: SignedInRequest, alias: Alias) -> HttpResponse:
    return _answer(sources.holdings(admit(request), alias))


@router.put("/push/sources/{alias}", include_in_schema=False)
def offer_source(request: SignedInRequest, alias: Alias) -> HttpResponse:
    pusher = admit(request)
    offer = read_body(request, messages.Offer)
    sources.take_offer(pusher, alias, offer)
    withdrawing.narrow_source(pusher, alias)
    return _answer({})


@router.delete("/push/sources/{alias}", include_in_schema=False)
def purge_pushed_source(request: SignedInRequest, alias: Alias) -> HttpResponse:
    withdrawing.purge_pushed_source(admit(request), alias)
    return _answer({})


@router.post("/push/sources/{alias}/withdrawals", include_in_schema=False)
def withdraw(request: SignedInRequest, alias: Alias) -> HttpResponse:
    withdrawing.withdraw(admit(request), alias, read_body(request, messages.Withdrawal))
    return _answer({})


@router.get("/push/sources/{alias}/sessions/{session_alias}", include_in_schema=False)
def get_digests(request: SignedInRequest, alias: Alias, session_alias: Alias) -> HttpResponse:
    return _answer(sessions.digests(admit(request), alias, session_alias))


@router.post("/push/sources/{alias}/sessions", include_in_schema=False)
def push_sessions(request: SignedInRequest, alias: Alias) -> HttpResponse:
    sessions.take_pieces(admit(request), alias, read_body(request, messages.Pieces).items)
    return _answer({})


@router.post("/push/sources/{alias}/configs", include_in_schema=False)
def push_configs(request: SignedInRequest, alias: Alias) -> HttpResponse:
    configs.take_configs(admit(request), alias, read_body(request, messages.Configs).items)
    return _answer({})


def _answer(value: object) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(value), content_type="application/json")
