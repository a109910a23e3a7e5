import io
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from apps.accounts.credentials import create_token, token_of
from apps.accounts.models import ApiToken
from apps.push.messages import VERSION, VERSION_HEADER
from config.api import api as site_api
from tests.support.client import Client


def status_of(secret, method, route):
    headers = {"Authorization": f"Bearer {secret}", VERSION_HEADER: str(VERSION)}
    return Client().generic(method, f"/api/v1{route}", "{}", "application/json", headers=headers).status_code


def public_routes():
    for path, methods in site_api.get_openapi_schema()["paths"].items():
        route = "/".join("1" if part.startswith("{") else part for part in path.removeprefix("/api/v1").split("/"))
        yield from ((method.upper(), route) for method in methods)


def test_a_push_token_opens_no_public_route(admin):
    secret = create_token(admin, scope="push")

    assert {status_of(secret, *route) for route in [*public_routes(), ("GET", "/openapi.json")]} == {403}
    assert status_of(secret, "GET", "/push/sources") == 200


def test_a_read_token_reads_and_changes_nothing(admin):
    secret = create_token(admin, scope="read")

    assert {status_of(secret, method, route) for method, route in public_routes() if method != "GET"} == {403}
    assert (status_of(secret, "GET", "/sessions"), status_of(secret, "GET", "/push/sources")) == (200, 403)


def test_a_token_stops_working_and_is_not_listed_once_it_has_expired(admin, api):
    made = api.call("POST", "/tokens", {"scope": "read", "expires_at": timezone.now() + timedelta(days=1)}).json()
    assert (made["scope"], status_of(made["token"], "GET", "/me")) == ("read", 200)

    ApiToken.objects.filter(pk=made["id"]).update(expires_at=timezone.now())

    assert status_of(made["token"], "GET", "/me") == 401
    assert made["id"] not in [token["id"] for token in api.items("/tokens")]


def test_a_token_does_not_outlive_the_one_that_made_it(admin):
    first = token_of(create_token(admin, expires_at=timezone.now() + timedelta(days=1)))

    assert token_of(create_token(admin, made_with=first)).expires_at == first.expires_at


@pytest.mark.parametrize("body", [{"scope": "all"}, {"expires_at": "2020-01-01T00:00:00Z"}])
def test_a_bad_scope_or_expiry_is_refused(api, body):
    assert api.call("POST", "/tokens", body).status_code == 422


def test_the_page_and_the_command_take_a_scope_and_an_expiry(signed_in):
    signed_in.post("/account/tokens/", {"scope": "push", "days": "30"})
    call_command("token", "create", "admin", "--scope=read", "--days=7", stdout=io.StringIO())

    days = {token.scope: (token.expires_at - timezone.now()).days + 1 for token in ApiToken.objects.all()}
    assert days == {"push": 30, "read": 7}
    assert "Push only" in signed_in.get("/account/tokens/").text
