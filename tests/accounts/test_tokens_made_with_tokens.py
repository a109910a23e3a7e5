import pytest

from apps.accounts.credentials import create_token, token_of
from tests.support.client import Client


def call(secret, method, route):
    headers = {"Authorization": f"Bearer {secret}"}
    return Client().generic(method, f"/api/v1{route}", "{}", "application/json", headers=headers)


def working(*secrets):
    return [call(secret, "GET", "/me").status_code == 200 for secret in secrets]


@pytest.fixture
def line(admin):
    """Three tokens, each made with the one before."""
    secrets = [create_token(admin, "laptop")]
    for _ in range(2):
        secrets.append(call(secrets[-1], "POST", "/tokens").json()["token"])
    return secrets


def test_a_token_shows_the_one_that_it_was_made_with(line, signed_in):
    first, second, third = call(line[0], "GET", "/tokens").json()["items"]

    assert [each["made_with_id"] for each in (first, second, third)] == [None, first["id"], second["id"]]
    assert "Made with laptop" in signed_in.get("/account/tokens/").text


def test_revoking_on_the_page_ends_its_offspring_even_past_a_revoked_one(line, admin, signed_in):
    unrelated = create_token(admin)
    call(line[2], "DELETE", f"/tokens/{token_of(line[1]).pk}")

    signed_in.post(f"/account/tokens/{token_of(line[0]).pk}/revoke/")

    assert working(*line, unrelated) == [False, False, False, True]


@pytest.mark.parametrize(("query", "expected"), [("", [False, True, True]), ("?offspring=true", [False] * 3)])
def test_a_script_can_replace_its_token_or_end_them_all(line, query, expected):
    call(line[1], "DELETE", f"/tokens/{token_of(line[0]).pk}{query}")

    assert working(*line) == expected
