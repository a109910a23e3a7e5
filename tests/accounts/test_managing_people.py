import re
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command

from apps.accounts.credentials import create_sign_in_link, create_token, token_of
from apps.accounts.models import AuditEntry
from apps.accounts.people import add_user
from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.browser import assert_accessible
from tests.support.client import Client
from tests.support.forms import form_with
from tests.support.stores import import_store

PASSWORD = "plum orchard ladder"


def browser_of(person):
    client = Client()
    client.force_login(person)
    return client


def test_an_invited_person_joins_and_sets_a_password(api, client):
    link = urlsplit(api.call("POST", "/people", {"name": "new", "role": "reviewer"}).json()["link"]).path
    assert Client().get(link).status_code == 200  # A chat program's preview does not use it up.

    assert "You are new, a reviewer" in client.post(link, follow=True).text
    client.post("/account/password/", {"password": PASSWORD, "again": PASSWORD})

    assert client.get("/account/").status_code == 200
    assert Client().post("/sign-in/", {"login": "new", "password": PASSWORD}).status_code == 302
    assert Client().post(link).status_code == 403


@pytest.mark.parametrize("name", ["", "ADMIN", "two words", "a\0b", "x" * 65])
def test_a_bad_or_taken_name_is_refused(api, name):
    assert api.call("POST", "/people", {"name": name, "role": "viewer"}).status_code == 422


def test_only_admins_manage(reviewer, viewer):
    api, pages = Api(reviewer), browser_of(reviewer)
    answers = [
        api.call("POST", "/people", {"name": "new", "role": "admin"}),
        api.call("PATCH", f"/people/{reviewer.pk}", {"role": "admin"}),
        api.call("POST", f"/people/{viewer.pk}/reset"),
        api.call("GET", "/audit"),
        pages.get("/people/"),
        pages.post(f"/people/{reviewer.pk}/", {"role": "admin"}),
        pages.post(f"/people/{viewer.pk}/reset/"),
        pages.get("/audit/"),
    ]
    assert {answer.status_code for answer in answers} == {403}


@pytest.mark.parametrize("change", [{"role": "viewer"}, {"is_active": False}])
def test_the_last_admin_stays(api, admin, reviewer, change):
    assert api.call("PATCH", f"/people/{admin.pk}", change).status_code == 409
    api.call("PATCH", f"/people/{reviewer.pk}", {"role": "admin"})
    assert api.call("PATCH", f"/people/{admin.pk}", change).json().items() >= change.items()


def test_what_deactivation_ended_does_not_come_back(signed_in, reviewer):
    theirs, script, link = browser_of(reviewer), Api(reviewer), create_sign_in_link(reviewer, "")
    for is_active in ("false", "true"):
        signed_in.post(f"/people/{reviewer.pk}/", {"is_active": is_active})
    assert theirs.get("/account/").status_code == 302
    assert script.call("GET", "/me").status_code == 401
    assert Client().get(link).status_code == 403


def test_a_reset_signs_the_person_out_is_audited_and_is_told_at_every_sign_in(api, admin, reviewer):
    reviewer.set_password(PASSWORD)
    reviewer.save()
    theirs = browser_of(reviewer)

    link = api.call("POST", f"/people/{reviewer.pk}/reset").json()["link"]

    assert theirs.get("/account/").status_code == 302
    assert theirs.post("/sign-in/", {"login": "reviewer", "password": PASSWORD}).status_code == 200
    assert AuditEntry.objects.get(action="password.reset", target="reviewer").actor == admin
    assert "admin reset your password" in Client().post(urlsplit(link).path, follow=True).text
    theirs.get(create_sign_in_link(reviewer, ""))
    assert "admin reset your password" in theirs.get("/account/").text
    assert [reset["by"] for reset in Api(reviewer).get("/me")["resets"]] == ["admin"]


def test_changing_a_password_needs_the_current_one_and_a_good_new_one(reviewer):
    api = Api(reviewer)

    def change(**body):
        return api.call("POST", "/me/password", body).status_code

    assert change(password=PASSWORD) == 422
    reviewer.set_password(PASSWORD)
    reviewer.save()
    assert change(password="short", current=PASSWORD) == 422
    assert [change(password=PASSWORD * 2), change(password=PASSWORD * 2, current=PASSWORD)] == [422, 204]


def test_a_link_lets_a_forgotten_password_be_replaced_once(client, reviewer):
    reviewer.set_password("long since forgotten")
    reviewer.save()
    client.get(create_sign_in_link(reviewer, ""))
    form = {"password": PASSWORD, "again": PASSWORD}
    assert [client.post("/account/password/", form).status_code for _ in range(2)] == [302, 422]


def test_people_manage_only_their_own_tokens(reviewer, viewer):
    own, other = Api(viewer), Api(reviewer)
    made = own.call("POST", "/tokens", {"label": "laptop"}).json()
    assert made["token"].startswith(made["prefix"])
    assert made["token"] not in str(own.items("/tokens"))
    assert other.call("DELETE", f"/tokens/{made['id']}").status_code == 404
    assert own.call("DELETE", f"/tokens/{made['id']}").status_code == 204
    assert "laptop" not in [token["label"] for token in own.items("/tokens")]


def test_an_invitation_says_what_would_keep_the_newcomer_out(signed_in, admin, settings):
    def invite(name):
        return signed_in.post("/people/", {"name": name, "role": "viewer"}).text

    source = Source.objects.create(kind="codex", path="/a", name="Laptop", owner=admin, visibility="private")
    page = invite("first")
    assert "works only on this machine" in page
    assert f'first cannot read <a href="/sources/{source.pk}/"' in page

    Source.objects.update(visibility="team")
    settings.PUBLIC_URL = "http://testserver"
    assert not re.search("only on this machine|cannot read", invite("second"))


@pytest.mark.parametrize("path", ["/people/", "/account/tokens/", "/audit/", "/admin/accounts/apitoken/"])
def test_the_lists_of_people_tokens_and_events_make_no_query_per_row(signed_in, admin, same_query_count, path):
    def add_rows():
        for number in range(3):
            create_token(add_user(f"person{number}", "viewer", by=admin))
            create_token(admin, made_with=token_of(create_token(admin)), by=admin)

    create_token(admin)
    create_token(add_user("other", "viewer"))
    same_query_count(lambda: signed_in.get(path), add_rows)


@pytest.mark.browser
def test_the_account_pages_and_management_tables_work_under_the_policy(visit, admin, reviewer):
    page = visit(admin, "/people/")
    page.get_by_label("Name").fill("new")
    page.keyboard.press("Enter")
    page.get_by_text("Send this link to new").wait_for()
    assert_accessible(page)
    page.goto("/account/tokens/")
    page.get_by_role("button", name="Make a token").click()
    page.get_by_text("Copy your new token").wait_for()
    assert_accessible(page)
    page.reload()  # Makes no second token.

    page.goto("/admin/accounts/apitoken/")
    page.locator("#action-toggle").check()
    page.locator("select[name=action]").select_option("revoke")
    page.get_by_role("button", name="Go").click()
    page.goto("/audit/?action=token.revoke")
    assert page.locator(".audit tbody tr").count() == 1


def test_every_way_of_adding_someone_says_what_they_will_read(signed_in, api, admin, store, capsys):
    Transcript(store).prompt("Hello")
    import_store(store, name="Laptop")
    for visibility in ("totals", "private"):
        Source.objects.create(kind="codex", path=visibility, name="Hidden", owner=admin, visibility=visibility)
    words = "all of 1 source, with 1 session (Laptop), and the totals of 1 source"

    call_command("user", "add", "first", "--role", "viewer")

    assert f"first can read {words}." in capsys.readouterr().out
    assert f"Whoever you add can read {words}." in signed_in.get("/people/").text
    assert api.call("POST", "/people", {"name": "second", "role": "viewer"}).json()["can_read"] == words


@pytest.mark.parametrize(("chosen", "said"), [("admin", "Nothing was changed"), ("reviewer", "Someone has changed")])
def test_a_role_form_that_was_left_open_does_not_undo_a_demotion(signed_in, api, chosen, said):
    person = add_user("aaron", "admin")
    form = form_with("initial-role", signed_in.get("/people/"))
    api.call("PATCH", f"/people/{person.pk}", {"role": "viewer"})

    page = signed_in.post(f"/people/{person.pk}/", form | {"role": chosen}, follow=True)

    person.refresh_from_db()
    assert (person.role, said in page.text) == ("viewer", True)


def test_a_new_link_does_not_reset_someone_who_has_signed_in_meanwhile(signed_in, reviewer):
    form = form_with("never_signed_in", signed_in.get("/people/"))
    theirs = browser_of(reviewer)

    page = signed_in.post(f"/people/{reviewer.pk}/reset/", form, follow=True)

    assert "has signed in meanwhile" in page.text
    assert theirs.get("/account/").status_code == 200
