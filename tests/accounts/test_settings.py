import re

import pytest

from apps.accounts.credentials import create_token, token_of
from tests.support.api import Api
from tests.support.client import Client

EVERYONES = ["Account", "Tokens", "Sharing", "Projects", "Checks", "Risks", "Prices"]
REVIEWERS = ["Account", "Tokens", "Machines", "Sharing", "Projects", "Checks", "Risks", "Prices"]
ADMINS = [
    "Account",
    "Tokens",
    "Machines",
    "Sharing",
    "People",
    "Projects",
    "Checks",
    "Risks",
    "Prices",
    "Webhook",
    "Audit log",
]


def links_in(page, label):
    nav = re.search(rf'<nav[^>]* aria-label="{label}">(.*?)</nav>', page.text, re.DOTALL)[1]
    found = re.findall(r'<a href="([^"]+)"([^>]*)>(.*?)</a>', nav)
    return [(re.sub("<[^>]+>", "", text).strip(), url, "aria-current" in rest) for url, rest, text in found]


@pytest.mark.parametrize(("role", "names"), [("viewer", EVERYONES), ("reviewer", REVIEWERS), ("admin", ADMINS)])
def test_each_role_has_the_tabs_that_it_can_open(request, client, role, names):
    client.force_login(request.getfixturevalue(role))
    tabs = links_in(client.get("/settings/", follow=True), "Settings")

    assert [name for name, _, _ in tabs] == names
    assert {client.get(url).status_code for _, url, _ in tabs} == {200}


def test_on_every_tab_the_rail_marks_settings_alone(signed_in):
    for _, url, _ in links_in(signed_in.get("/account/"), "Settings"):
        assert [name for name, _, is_current in links_in(signed_in.get(url), "Sections") if is_current] == ["Settings"]


def test_a_refused_form_stays_on_its_tab(signed_in):
    for path, form, tab in [
        ("/account/password/", {"password": "a", "again": "b"}, "Account"),
        ("/account/tokens/", {"label": "x" * 101}, "Tokens"),
        ("/people/", {"name": "no spaces", "role": "viewer"}, "People"),
    ]:
        page = signed_in.post(path, form)
        assert page.status_code == 422
        assert [name for name, _, is_current in links_in(page, "Settings") if is_current] == [tab]


def test_only_an_admin_sees_and_revokes_other_peoples_tokens(signed_in, admin, reviewer, viewer):
    theirs = token_of(create_token(reviewer, "nightly export"))
    made_with_it = token_of(create_token(reviewer, made_with=theirs))
    stranger = Client()
    stranger.force_login(viewer)

    assert "nightly export" not in stranger.get("/account/tokens/").text
    assert Api(viewer).call("GET", "/tokens?everyone=true").status_code == 403
    assert "reviewer · nightly export" in signed_in.get("/account/tokens/").text
    assert ("reviewer", "nightly export") in [
        (t["person"], t["label"]) for t in Api(admin).items("/tokens", everyone=True)
    ]

    signed_in.post(f"/people/tokens/{theirs.pk}/revoke/")

    assert not reviewer.tokens.filter(pk__in=[theirs.pk, made_with_it.pk], revoked_at=None)


def test_only_an_admin_is_led_to_the_django_admin(client, admin, reviewer):
    for person, is_linked in ((admin, True), (reviewer, False)):
        client.force_login(person)
        assert ('href="/admin/"' in client.get("/account/").text) == is_linked


def test_opening_the_address_of_a_form_is_no_dead_end(signed_in, reviewer):
    assert signed_in.get("/account/password/").url == "/account/"

    page = signed_in.get(f"/people/{reviewer.pk}/reset/")

    assert (page.status_code, page["Allow"]) == (405, "POST")
    assert "This address only receives a form" in page.text
