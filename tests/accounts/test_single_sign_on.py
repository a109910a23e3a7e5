from dataclasses import replace

import httpx
import pytest
from allauth.socialaccount.models import SocialAccount

from apps.accounts.models import AuditEntry, User
from apps.accounts.sso.identities import invite_by_email
from apps.accounts.sso.options import SingleSignOn
from apps.accounts.team import change_person
from tests.support.api import Api
from tests.support.browser import assert_accessible
from tests.support.client import Client
from tests.support.oidc import CLIENT_ID, CLIENT_SECRET, running_provider

CLAIMS = {"sub": "17", "email": "Dev@example.com", "email_verified": True}


@pytest.fixture
def provider(db, settings):
    with running_provider() as running:
        settings.SSO = SingleSignOn(running.url, CLIENT_ID, CLIENT_SECRET, "Example ID")
        running.claims = dict(CLAIMS)
        yield running


@pytest.fixture
def invited(provider, admin):
    return invite_by_email("dev", "dev@EXAMPLE.com", "reviewer", by=admin)


def way_back(url):
    return httpx.get(url, trust_env=False).headers["Location"]


def sign_on(**query):
    """Returns the last answer, and the name of whoever is then signed in."""
    browser = Client()
    response = browser.get(way_back(browser.get("/sso/start/", query).url))
    return response, browser.get("/api/v1/me").json().get("name")


def connect(person):
    browser = Client()
    browser.force_login(person)
    return browser.get(way_back(browser.post("/sso/connect/")["Refresh"].partition("url=")[2]))


def test_someone_uninvited_is_turned_away(provider):
    response, name = sign_on()
    assert (response.status_code, name, User.objects.count()) == (403, None, 0)
    assert "Ask an admin for an invitation" in response.text


def test_an_invited_address_signs_in_and_stays_known_when_it_changes(provider, invited):
    response, name = sign_on(next="/usage/?days=7")
    assert (response.url, name) == ("/usage/?days=7", "dev")
    provider.claims["email"] = "renamed@example.com"
    assert sign_on()[1] == "dev"
    assert SocialAccount.objects.get().extra_data == {"label": "renamed@example.com"}
    assert AuditEntry.objects.filter(action="sso.connect").count() == 1


@pytest.mark.parametrize("verified", [False, "false", None])
def test_an_unverified_address_matches_nothing(provider, invited, settings, verified):
    settings.SSO = replace(settings.SSO, domains=("example.com",))
    provider.claims["email_verified"] = verified
    assert sign_on()[1] is None
    provider.claims["email"] = "other@example.com"
    assert sign_on()[1] is None


def test_an_address_does_not_open_an_account_that_has_been_used(provider, invited, client):
    client.force_login(invited)
    assert sign_on()[1] is None


def test_a_listed_domain_joins_under_a_free_name_until_deactivated(provider, admin, settings):
    settings.SSO = replace(settings.SSO, domains=("example.com",))
    provider.claims["email"] = "admin@notexample.com"
    assert sign_on()[1] is None
    provider.claims["email"] = "Admin@example.com"
    assert sign_on()[1] == "admin2"
    joined = User.objects.get(username="admin2")
    assert joined.role == "viewer"

    change_person(joined, is_active=False, by=admin)
    assert "deactivated" in sign_on()[0].text
    provider.claims["sub"] = "18"
    assert sign_on()[1] is None


def test_a_signed_in_person_connects_one_identity_that_is_nobody_elses(provider, reviewer, viewer):
    provider.claims = {"sub": "17"}
    assert connect(reviewer).url == "/sso/"
    assert sign_on()[1] == "reviewer"
    assert connect(viewer).status_code == 409
    provider.claims = {"sub": "18"}
    assert connect(reviewer).status_code == 409


def test_disconnecting_needs_a_password_to_fall_back_on(provider, admin, client):
    connect(admin)
    client.force_login(admin)
    assert client.post("/sso/disconnect/").status_code == 409
    admin.set_password("plum orchard ladder")
    admin.save()
    client.force_login(admin)
    client.post("/sso/disconnect/")
    assert sign_on()[1] is None


def test_connections_outlast_switching_off_and_mean_nothing_to_another_provider(provider, invited, settings, client):
    sign_on()
    first, settings.SSO = settings.SSO, None
    assert [client.get(path).status_code for path in ("/sso/start/", "/sso/callback/")] == [404, 404]
    assert "Sign in with" not in client.get("/sign-in/").text
    with running_provider() as other:
        other.claims, settings.SSO = CLAIMS, replace(first, issuer=other.url)
        assert sign_on()[1] is None
    settings.SSO = first
    assert sign_on()[1] == "dev"


@pytest.mark.parametrize("fault", [{"aud": "another"}, {"iss": "http://127.0.0.1"}, {"exp": 1}, {"sub": "18"}])
def test_a_token_that_does_not_fit_is_refused(provider, invited, fault):
    provider.token_faults = fault
    response, name = sign_on()
    assert (response.status_code, name) == (502, None)


def test_an_answer_works_only_in_the_browser_that_asked(provider, invited, client):
    response = Client().get(way_back(client.get("/sso/start/").url))
    assert (response.status_code, "another browser" in response.text) == (403, True)


def test_cancelling_a_wrong_secret_and_a_provider_that_is_away_are_explained(provider, invited, settings, client):
    settings.SSO = replace(settings.SSO, client_secret="wrong")
    assert sign_on()[0].status_code == 502
    provider.claims = None
    assert "cancelled" in sign_on()[0].text
    provider.shutdown()
    provider.server_close()
    assert "could not be reached" in client.get("/sso/start/").text


@pytest.mark.parametrize("target", ["https://elsewhere.test/", "//elsewhere.test/", "/\\elsewhere.test"])
def test_signing_on_leads_only_to_this_site(invited, target):
    assert sign_on(next=target)[0].url == "/"


def test_only_an_admin_invites_and_never_into_an_existing_account(provider, signed_in, reviewer):
    def invite(name, email="dev@example.com"):
        return signed_in.post("/sso/invite/", {"name": name, "email": email, "role": "viewer"}).status_code

    assert [invite("reviewer"), invite("dev", "no address"), invite("dev"), invite("dev2")] == [422, 422, 302, 422]
    assert signed_in.get("/admin/socialaccount/socialaccount/add/").status_code == 404
    signed_in.force_login(reviewer)
    assert invite("dev3", "dev3@example.com") == 403


def test_a_script_invites_by_address(provider, api, reviewer):
    body = {"name": "dev", "email": "Dev@example.com", "role": "viewer"}

    assert [each.call("POST", "/sso/invitations", body).status_code for each in (Api(reviewer), api)] == [403, 201]
    assert Api(reviewer).call("GET", "/sso/invitations").status_code == 403
    assert [each["email"] for each in api.items("/sso/invitations")] == ["dev@example.com"]
    assert sign_on()[1] == "dev"
    assert api.items("/sso/invitations") == []


@pytest.mark.browser
def test_a_browser_connects_and_signs_on_under_the_content_security_policy(visit, provider, admin):
    page = visit(admin, "/sso/")
    assert_accessible(page)
    page.get_by_role("button", name="Connect").click()
    page.get_by_text("as Dev@example.com").wait_for()

    page.context.clear_cookies()
    page.goto("/account/")
    page.get_by_role("link", name="Sign in with Example ID").click()
    page.get_by_text("You are signed in as admin").wait_for()


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        ({"xms_edov": True}, "dev"),
        ({"xms_edov": "1"}, "dev"),
        ({"xms_edov": False}, None),
        ({"xms_edov": "0"}, None),
        ({"xms_edov": True, "email_verified": False}, None),
    ],
)
def test_entra_id_vouches_for_an_address_in_its_id_token(provider, invited, claims, name):
    del provider.claims["email_verified"]
    provider.token_faults = {"email": "dev@example.com", **claims}

    assert sign_on()[1] == name


def test_an_invitation_by_address_says_what_they_will_read(provider, signed_in, api):
    page = signed_in.post("/sso/invite/", {"name": "one", "email": "one@example.com", "role": "viewer"}, follow=True)
    answer = api.call("POST", "/sso/invitations", {"name": "two", "email": "two@example.com", "role": "viewer"})

    assert "as one, and read no source yet" in page.text
    assert (answer.json()["name"], answer.json()["can_read"]) == ("two", "no source yet")


def test_a_disconnect_form_that_was_left_open_spares_a_newer_connection(provider, signed_in, admin):
    connect(admin)
    stale = {"connection": SocialAccount.objects.get().pk}
    SocialAccount.objects.all().delete()
    connect(admin)

    assert "has ended meanwhile" in signed_in.post("/sso/disconnect/", stale, follow=True).text
    assert SocialAccount.objects.exists()
