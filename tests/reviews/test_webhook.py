import time

import pytest
from django.utils import timezone
from django.utils.http import http_date
from django_tasks_db.models import DBTaskResult

from apps.accounts.models import AuditEntry
from apps.jobs.runner import Runner
from apps.reviews import webhook_request
from apps.reviews.comments import start_thread
from apps.reviews.handover import assign
from apps.reviews.models import Delivery, Webhook
from apps.reviews.webhook import set_webhook
from apps.reviews.webhook_sender import send_deliveries
from apps.sources.models import Source
from tests.support.desk import eventually
from tests.support.forms import form_with
from tests.support.receiver import receiving


@pytest.fixture
def chat(admin, reviewer):
    with receiving() as server:
        set_webhook(f"{server.url}/hooks/s3cret", by=admin)
        yield server


def send_due():
    """Runs the job if it was asked for, and returns the seconds until it is to run again, if it is."""
    send_deliveries.drain()
    next_run = DBTaskResult.objects.filter(task_path=send_deliveries.module_path).first()
    return next_run and (next_run.run_after - timezone.now()).total_seconds()


def test_mentions_and_assignments_are_announced_as_plain_text(chat, sessions, admin):
    start_thread(sessions[0], "@reviewer <!channel> & all", by=admin)
    assign(sessions, "reviewer", by=admin)
    assign(sessions, "admin", by=admin)
    assert chat.texts == []  # Nothing is sent by the request itself.

    assert send_due() is None

    mention, assignment = chat.texts
    assert mention.startswith("admin mentioned reviewer on <http")
    assert mention.endswith("|Fix rounding>.\n> @\u200breviewer &lt;!channel&gt; &amp; all")
    assert assignment.endswith("/review/|3 sessions> to reviewer.")


def test_a_session_hidden_before_delivery_gives_no_text(chat, session, admin):
    start_thread(session, "@reviewer the merger", by=admin)
    Source.objects.update(visibility="totals")
    send_due()
    assert chat.texts[0].endswith("|a session>.")


@pytest.mark.parametrize(
    ("statuses", "attempts", "error"),
    [
        ([503, 429, None], 4, ""),
        ([500] * 9, 6, "It answered 500."),
        ([404], 1, "It answered 404."),
        ([307], 1, "It answered 307."),
    ],
)
def test_only_passing_faults_are_retried(chat, session, admin, monkeypatch, statuses, attempts, error):
    monkeypatch.setattr(webhook_request, "TIMEOUT_SECONDS", 1.0)
    chat.statuses = list(statuses)
    assign([session], "reviewer", by=admin)
    while send_due():
        Delivery.objects.update(due_at=timezone.now())
    assert Delivery.objects.values_list("attempts", "error").get() == (attempts, error)


def test_a_server_takes_up_what_a_restart_left_and_sends_after_a_commit(transactional_db, chat, api, admin):
    Delivery.objects.create(event="test", actor=admin)
    with Runner():
        eventually(lambda: len(chat.texts) == 1)
        api.call("POST", "/webhook/test")
        eventually(lambda: len(chat.texts) == 2)


def test_only_admins_set_it_and_nobody_reads_it_back(chat, api, other, signed_in):
    for method in ("GET", "PUT", "DELETE"):
        assert other.call(method, "/webhook", {"url": "http://127.0.0.1/"}).status_code == 403
    assert api.get("/webhook")["host"] == "127.0.0.1"
    assert "s3cret" not in signed_in.get("/review/webhook/").text + str(list(AuditEntry.objects.values()))


@pytest.mark.parametrize("url", ["", "hooks", "ftp://127.0.0.1/", "http://", "http://127.0.0.1:port/", "http://[/"])
def test_an_address_that_is_not_of_the_web_is_refused(api, url):
    assert api.call("PUT", "/webhook", {"url": url}).status_code == 422


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        (lambda: "900", 900),
        (lambda: http_date(time.time() + 900), 900),
        (lambda: "9" * 400, 86_400),
        (lambda: "1", 10),
        (lambda: http_date(1000), 10),
        (lambda: "soon", 10),
    ],
)
def test_a_retry_waits_as_long_as_the_server_asks(chat, session, admin, header, seconds):
    chat.statuses, chat.retry_after = [429], header()
    assign([session], "reviewer", by=admin)

    assert send_due() == pytest.approx(seconds, abs=8)


def test_a_pause_holds_back_every_delivery_until_the_address_changes(chat, sessions, admin, signed_in):
    chat.statuses, chat.retry_after = [503], "900"
    for session in sessions:
        assign([session], "reviewer", by=admin)
        send_due()
    assert len(chat.texts) == 1
    assert "has asked for a pause" in signed_in.get("/review/webhook/").text

    set_webhook(f"{chat.url}/other", by=admin)

    assert send_due() is None
    assert len(chat.texts) == 4


@pytest.mark.parametrize("action", ["url", "remove", "test"])
def test_a_form_opened_before_another_admins_change_does_nothing(chat, signed_in, admin, action):
    form = {"shown": form_with("shown", signed_in.get("/review/webhook/"))["shown"], action: f"{chat.url}/mine"}
    set_webhook(f"{chat.url}/theirs", by=admin)

    refused = signed_in.post("/review/webhook/", form)

    assert (refused.status_code, "Someone has set the webhook" in refused.text) == (409, True)
    assert (Webhook.objects.get().url, Delivery.objects.count()) == (f"{chat.url}/theirs", 0)
    assert signed_in.post("/review/webhook/", form | {"shown": form_with("shown", refused)["shown"]}).status_code == 302
