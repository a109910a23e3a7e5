import re
import time
from importlib import metadata

import pytest

from apps.accounts.credentials import revoke_token
from apps.accounts.team import change_person, reset_password
from apps.lib.errors import Refusal
from apps.push.client.joined import forget_server, joined_server
from apps.push.models import Identity, Machine
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.stores import import_store


@pytest.fixture
def join(laptop, monkeypatch, settings):
    settings.PUBLIC_URL = "http://127.0.0.1"
    monkeypatch.delenv("TRACEDESK_TOKEN")
    yield lambda link: laptop.run("join", link, "--share-all", "--no-service", "--machine=laptop")
    forget_server()


def link_of(person):
    return Api(person).call("POST", "/machines/links").json()["link"]


def test_the_server_shows_a_machine_and_names_its_token_in_the_audit_log(store, join, api, reviewer):
    Transcript(store).prompt("Hello")
    import_store(store)

    join(link_of(reviewer))

    [machine] = api.items("/machines", everyone="true")
    assert (machine["person"], machine["name"]) == ("reviewer", "laptop")
    assert (machine["version"], machine["revoked"]) == (metadata.version("tracedesk"), False)
    assert api.items("/machines") == []
    assert api.items("/audit", action="source.add")[0]["token_label"] == "Machine laptop"


@pytest.mark.parametrize("cause", ["an hour", "a reset", "its token", "a demotion", "a changed letter"])
def test_a_link_ends(join, admin, reviewer, monkeypatch, cause):
    link = link_of(reviewer)
    now = time.time()
    if cause == "an hour":
        monkeypatch.setattr("django.core.signing.time", type("Clock", (), {"time": lambda: now + 3601}))
    elif cause == "a reset":
        reset_password(reviewer, "", by=admin)
    elif cause == "its token":
        revoke_token(reviewer.tokens.latest("pk"))
    elif cause == "a demotion":
        change_person(reviewer, by=admin, role="viewer")
    else:
        link = link.replace(f"/{reviewer.pk}.", f"/{admin.pk}.")

    with pytest.raises(Refusal, match="has been used, or has expired"):
        join(link)
    assert (joined_server(), Machine.objects.count()) == (None, 0)


def test_a_revoked_machine_cannot_push_until_it_joins_again(join, laptop, api, reviewer, viewer):
    join(link_of(reviewer))
    route = f"/machines/{Machine.objects.get().pk}"
    assert Api(viewer).call("DELETE", route).status_code == 404

    api.call("DELETE", route)
    with pytest.raises(Refusal, match="Join again"):
        laptop.run("push")

    join(link_of(reviewer))
    assert [machine.is_revoked for machine in Machine.objects.all()] == [False]


def test_a_machine_that_pushes_with_a_persons_token_can_be_revoked_too(laptop, signed_in):
    laptop.push()

    signed_in.post(f"/machines/{Machine.objects.get().pk}/revoke/")

    with pytest.raises(Refusal, match="laptop was revoked"):
        laptop.push()


def test_a_machines_token_serves_no_other_machine_and_goes_to_no_other_server(join, laptop, reviewer):
    join(link_of(reviewer))

    with pytest.raises(Refusal, match="Set TRACEDESK_TOKEN"):
        laptop.run("push", "http://127.0.0.1:1")
    Identity.objects.all().delete()
    with pytest.raises(Refusal, match="belongs to another machine"):
        laptop.run("push")


def test_a_newcomer_finds_the_line_on_their_first_page_until_they_have_joined(join, client, admin, reviewer, viewer):
    client.force_login(viewer)
    assert "tracedesk join" not in client.get("/").text
    client.force_login(reviewer)
    [link] = set(re.findall(r"tracedesk join (http[^\s<\"]+)", client.get("/").text))
    assert "for a terminal" in client.get(link).text

    join(link)

    assert "tracedesk join" not in client.get("/").text
    assert "tracedesk join" in client.get("/machines/").text
