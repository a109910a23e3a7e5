from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.accounts.people import add_user
from apps.configs.models import Entry
from apps.lib.errors import Refusal
from apps.reviews import comments, handover
from apps.reviews.models import Comment, Delivery, Queue, Webhook
from apps.reviews.queues import create_queue
from apps.samples.loading import load_samples, remove_samples
from apps.samples.people import add_people, remove_people, sample_people
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.sync.models import DismissedStore
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.browser import assert_accessible
from tests.support.forms import form_with
from tests.support.stores import import_store


def test_removal_takes_the_samples_and_nothing_else(admin, api, sample, folder, capsys):
    import_store(sample("crabtalk/typical"))
    namesake, own = add_user("sample-lead", "reviewer"), Session.objects.earliest("pk")
    comments.start_thread(own, "Mine", by=admin)
    create_queue("Mine", [own], by=admin)
    Webhook.objects.create(pk=1, url="http://127.0.0.1/never-called")

    def contents():
        models = (Source, Session, Entry, User, Comment, Queue, DismissedStore)
        return [set(model.objects.values_list("pk", flat=True)) for model in models]

    before = contents()
    call_command("samples", "load")
    loaded = contents()
    assert not Delivery.objects.exists()
    assert namesake not in sample_people()
    assert [person.has_usable_password() for person in sample_people()] == [False, False]
    assert api.call("POST", "/samples").json() == {"loaded": True, "changed": False}
    assert contents() == loaded

    handover.assign([own], "sample-dev", by=admin)
    comments.start_thread(Session.objects.latest("pk"), "Trying it out", by=admin)
    assert api.call("DELETE", "/samples").json() == {"loaded": False, "changed": True, "kept_source_ids": []}
    assert contents() == before
    assert not folder.exists()
    call_command("samples", "remove")
    assert capsys.readouterr().out.endswith("There is no sample data.\n")


def test_removal_keeps_real_work_and_asks_again_if_more_has_come(admin, api, signed_in, folder):
    load_samples(by=admin)
    stale = form_with("shown", signed_in.get("/samples/remove/"))
    chat = {"native_id": "mine", "title": "My real chat", "messages": [{"role": "user", "content": "Keep me"}]}
    made = api.call("POST", "/chats", chat | {"source_id": Source.objects.get(kind="arc-llama").pk}).json()
    comments.start_thread(Session.objects.get(pk=made["id"]), "Worth keeping", by=admin)
    Transcript(folder / "claude-code", "by-an-agent").prompt("Written by an agent")
    Transcript(folder / "a-real-store").prompt("In a store of its own")
    import_store(folder / "a-real-store")

    again = signed_in.post("/samples/remove/", stale)
    assert (again.status_code, "My real chat" in again.text) == (409, True)
    assert "Kept from Sample chats" in signed_in.post("/samples/remove/", form_with("shown", again), follow=True).text

    api.call("POST", "/sync")
    kept = [(session.title, session.archived) for session in Session.objects.order_by("title")]
    assert kept == [("In a store of its own", False), ("My real chat", False), ("Written by an agent", False)]
    assert [each["id"] for each in api.get("/chats/export", source_id=made["source_id"])["chats"]] == ["mine"]
    assert Comment.objects.get().body == "Worth keeping"
    assert not Source.objects.exclude(sample=False, offline_reason="", problems=None).exists()
    assert (list(User.objects.all()), folder.exists()) == ([admin], False)


def test_own_work_goes_only_when_that_is_asked_for(admin, api, folder):
    Transcript(folder / "claude-code").prompt("Made up")
    import_store(folder / "claude-code", sample=True)
    Transcript(folder / "claude-code", "trial").prompt("Just trying")
    Source.objects.update(created_at=timezone.now() - timedelta(minutes=1))

    assert api.call("DELETE", "/samples", keep_own=False).json()["kept_source_ids"] == []
    assert (Session.objects.count(), folder.exists()) == (0, False)


def test_a_real_source_cannot_be_given_to_a_sample_person(admin, api, signed_in, store):
    add_people(by=admin)
    Transcript(store).prompt("Hello")

    assert api.call("POST", "/sources", {"folder": str(store), "owner": "sample-dev"}).status_code == 422
    assert "sample-dev" not in signed_in.get("/sources/add/", {"folder": store}).text
    [source] = api.call("POST", "/sources", {"folder": str(store)}).json()
    assert source["visibility"] == "team"  # They are no colleagues either.
    assert api.call("PATCH", f"/sources/{source['id']}", {"owner": "sample-dev"}).status_code == 422
    assert "sample-dev" not in signed_in.get(f"/sources/{source['id']}/").text


def test_a_sample_account_that_someone_has_used_is_only_deactivated(admin):
    used = add_people(by=admin)["lead"]
    audit(used, "password.set", used)
    remove_people(by=admin)
    assert list(User.objects.exclude(pk=admin.pk).values_list("username", "is_active")) == [("sample-lead", False)]


def test_a_folder_that_cannot_be_written_is_named_and_nothing_is_left(admin, folder):
    folder.write_text("In the way")
    with pytest.raises(Refusal, match=r"cannot be written to .*sample-data"):
        load_samples(by=admin)
    assert not remove_samples(by=admin)
    assert (folder.read_text(), User.objects.count()) == ("In the way", 1)


def test_only_an_admin_is_offered_them_or_may_ask(client, reviewer):
    client.force_login(reviewer)
    assert "sample data" not in client.get("/").text + client.get("/sources/").text
    answers = [client.post("/samples/load/"), client.get("/samples/remove/"), client.post("/samples/remove/")]
    answers += [Api(reviewer).call(method, "/samples") for method in ("POST", "DELETE")]
    assert [answer.status_code for answer in answers] == [403] * 5


@pytest.mark.browser
def test_a_newcomer_loads_them_removes_them_and_loads_them_again(visit, admin):
    page = visit(admin)
    page.set_default_timeout(120_000)
    page.get_by_role("button", name="Load sample data").click()
    page.get_by_text("Pay part of an order with a gift card").wait_for()
    page.get_by_role("link", name="Remove sample data").click()
    page.get_by_role("heading", name="Remove the sample data?").wait_for()
    assert_accessible(page)
    page.get_by_role("button", name="Remove sample data").click()
    page.get_by_text("Point me at your agents").wait_for()
    page.goto("/sources/")
    page.get_by_role("button", name="Load sample data").click()
    page.get_by_text("Pay part of an order with a gift card").wait_for()
    assert Source.objects.filter(sample=True).count() == 7
