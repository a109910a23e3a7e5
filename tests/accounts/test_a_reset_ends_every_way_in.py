from urllib.parse import urlsplit

import pytest
from allauth.socialaccount.models import SocialAccount

from apps.accounts.credentials import create_sign_in_link
from apps.accounts.people import add_user
from tests.support.api import Api
from tests.support.client import Client

PASSWORD = "plum orchard ladder"


def works(script):
    return script.call("GET", "/me").status_code == 200


def link_in(answer):
    return urlsplit(answer.json()["link"]).path


def reset(api, person):
    """A browser that is signed in by the reset's link."""
    browser = Client()
    browser.post(link_in(api.call("POST", f"/people/{person.pk}/reset")))
    return browser


def by_link(person):
    browser = Client()
    browser.get(create_sign_in_link(person, ""))
    return browser


def set_password(browser, password=PASSWORD, **fields):
    return browser.post("/account/password/", {"password": password, "again": password, **fields}, follow=True)


def test_a_reset_ends_what_was_made_with_an_earlier_ones_link(api, reviewer):
    intruder = reset(api, reviewer)
    script = Api(reviewer)
    SocialAccount.objects.create(user=reviewer, provider="https://id.example.com", uid="intruder")

    reset(api, reviewer)

    assert not works(script)
    assert not SocialAccount.objects.exists()
    assert intruder.get("/account/").status_code == 302


def test_the_password_that_follows_a_reset_ends_tokens_and_says_so_first(api, reviewer):
    reset(api, reviewer)
    script = Api(reviewer)
    theirs = by_link(reviewer)

    assert "This also ends your 1 token" in theirs.get("/account/").text
    assert "That also ended your 1 token" in set_password(theirs).text
    assert not works(script)


def test_replacing_a_password_that_the_admin_chose_ends_tokens(api, reviewer):
    set_password(reset(api, reviewer), "a temporary password")
    script = Api(reviewer)
    theirs = Client()
    theirs.post("/sign-in/", {"login": "reviewer", "password": "a temporary password"})

    set_password(theirs, current="a temporary password")

    assert not works(script)


def test_a_first_password_and_a_routine_change_keep_tokens_and_a_forgotten_one_does_not(reviewer):
    script = Api(reviewer)
    theirs = by_link(reviewer)
    spare_link = create_sign_in_link(reviewer, "")

    set_password(theirs)
    assert "Your password is set" in set_password(theirs, PASSWORD * 2, current=PASSWORD).text
    assert works(script)
    assert Client().get(spare_link).status_code == 403

    set_password(by_link(reviewer))
    assert not works(script)


@pytest.mark.parametrize(
    ("method", "route", "body"),
    [("PATCH", "", {"is_active": False}), ("PATCH", "", {"role": "reviewer"}), ("POST", "/reset", None)],
)
def test_links_end_with_the_access_of_the_admin_who_made_them(api, method, route, body):
    leaver = add_user("leaver", "admin")
    kept = link_in(Api(leaver).call("POST", "/people", {"name": "back-door", "role": "admin"}))
    unrelated = link_in(api.call("POST", "/people", {"name": "new", "role": "viewer"}))

    api.call(method, f"/people/{leaver.pk}{route}", body)

    assert [Client().get(link).status_code for link in (kept, unrelated)] == [403, 200]


@pytest.mark.parametrize(("offspring", "status"), [(True, 403), (False, 200)])
def test_a_leaked_token_takes_its_links_with_it_and_a_replaced_one_does_not(api, admin, offspring, status):
    link = link_in(api.call("POST", "/people", {"name": "new", "role": "admin"}))

    api.call("DELETE", f"/tokens/{admin.tokens.get().pk}", offspring=offspring)

    assert Client().get(link).status_code == status
