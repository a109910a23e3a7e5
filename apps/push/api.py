"""The routes that `tracedesk push` calls. They have a version of their own, and are left out of the public schema."""

from typing import Annotated

import msgspec
from django.http import HttpResponse
from ninja import Path, Router

from apps.accounts.access import SignedInRequest
from apps.push import messages
from apps.push.server import configs, sessions, sources
from apps.push.server.bodies import admit, read_body

router = Router(tags=["push"])

Alias = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]


@router.get("/push/sources", include_in_schema=False)
def list_pushed_sources(request: SignedInRequest) -> HttpResponse:
    return _answer(sources.known_sources(admit(request)))


@router.get("/push/sources/{alias}", include_in_schema=False)
def get_holdings(request: SignedInRequest, alias: Alias) -> HttpResponse:
    return _answer(sources.holdings(admit(request), alias))


@router.put("/push/sources/{alias}", include_in_schema=False)
def offer_source(request: SignedInRequest, alias: Alias) -> HttpResponse:
    owner = admit(request)
    sources.take_offer(owner, alias, read_body(request, messages.Offer))
    return _answer(sources.holdings(owner, alias))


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
