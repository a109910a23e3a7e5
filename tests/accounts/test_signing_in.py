from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.credentials import create_sign_in_link, create_token, revoke_token
from apps.accounts.models import ApiToken, SignInLink, User
from tests.support.client import Client

PASSWORD = "plum orchard ladder"


def signed_in_as(client):
    response = client.get("/api/v1/me")
    return response.json()["name"] if response.status_code == 200 else None


@pytest.fixture
def with_password(reviewer):
    reviewer.set_password(PASSWORD)
    reviewer.save()


def test_the_right_password_signs_in(client, with_password):
    client.post("/sign-in/", {"login": "reviewer", "password": PASSWORD})
    assert signed_in_as(client) == "reviewer"


def test_after_five_wrong_passwords_even_the_right_one_must_wait(client, with_password):
    for _ in range(5):
        client.post("/sign-in/", {"login": "reviewer", "password": "wrong"})
    response = client.post("/sign-in/", {"login": "reviewer", "password": PASSWORD})
    assert "Too many failed" in response.text
    assert signed_in_as(client) is None


def test_a_wrong_password_keeps_the_name_and_puts_the_cursor_back(client, with_password):
    page = client.post("/sign-in/", {"login": "reviewer", "password": "wrong"}).text

    assert "That name and password do not match" in page
    assert 'value="reviewer"' in page
    assert 'autocomplete="current-password" required autofocus' in page


def test_a_link_works_once(reviewer):
    link, first, second = create_sign_in_link(reviewer, ""), Client(), Client()
    assert (first.get(link).status_code, second.get(link).status_code) == (302, 403)
    assert (signed_in_as(first), signed_in_as(second)) == ("reviewer", None)


def test_an_expired_link_does_not_work(client, reviewer):
    link = create_sign_in_link(reviewer, "")
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 403


def test_only_hashes_of_tokens_and_links_are_kept(reviewer):
    token, link = create_token(reviewer), create_sign_in_link(reviewer, "")
    kept = str([*ApiToken.objects.values(), *SignInLink.objects.values()])
    assert token not in kept
    assert link.split("/")[2] not in kept


def test_a_revoked_token_is_refused(reviewer):
    client = Client(headers={"Authorization": f"Bearer {create_token(reviewer)}"})
    assert signed_in_as(client) == "reviewer"
    revoke_token(reviewer.tokens.get())
    assert client.get("/api/v1/me").status_code == 401


@pytest.mark.parametrize("path", ["/signup/", "/accounts/signup/", "/sign-up/"])
def test_nobody_can_sign_up(client, db, path):
    assert client.post(path, {"username": "new", "password1": PASSWORD, "password2": PASSWORD}).status_code == 404
    assert not User.objects.exists()


def test_a_signed_in_browser_needs_the_csrf_token_to_write_through_the_api(reviewer):
    client = Client(enforce_csrf_checks=True)
    client.force_login(reviewer)
    client.get("/account/")
    assert client.post("/api/v1/tokens", {}, "application/json").status_code == 403
    headers = {"X-CSRFToken": client.cookies["tracedesk_csrf"].value}
    assert client.post("/api/v1/tokens", {}, "application/json", headers=headers).status_code == 201


def test_a_request_for_another_host_is_refused(signed_in):
    assert signed_in.get("/account/", headers={"Host": "elsewhere.test"}).status_code == 400


@pytest.mark.parametrize("path", ["/sign-in/", "/account/", "/admin/", "/nowhere/"])
def test_pages_allow_only_this_sites_scripts(signed_in, path):
    policy = signed_in.get(path).headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_a_signed_out_fragment_request_gets_401_rather_than_the_sign_in_page(client, db):
    assert client.get("/account/", headers={"HX-Request": "true"}).status_code == 401


def test_a_deactivated_person_is_told_so_only_with_the_right_password(client, with_password):
    User.objects.update(is_active=False)

    wrong = client.post("/sign-in/", {"login": "reviewer", "password": "wrong"})
    right = client.post("/sign-in/", {"login": "reviewer", "password": PASSWORD})

    assert "deactivated" not in wrong.text
    assert (right.status_code, "Your account here is deactivated" in right.text) == (403, True)
    assert signed_in_as(client) is None


def test_the_page_for_signing_out_is_one_of_ours(signed_in):
    assert "css/tokens.css" in signed_in.get("/sign-out/").text
    signed_in.post("/sign-out/")
    assert signed_in_as(signed_in) is None


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer tdk_wrong"}])
def test_an_api_write_without_credentials_gets_401(db, headers):
    assert Client(enforce_csrf_checks=True).post("/api/v1/sync", headers=headers).status_code == 401


def test_an_api_write_with_a_cookie_still_needs_the_csrf_token(admin):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(admin)
    assert browser.post("/api/v1/sync").status_code == 403
