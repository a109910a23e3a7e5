from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.jobs.runner import run_due_jobs
from apps.purge.erasing import erase_expired_text
from apps.purge.removal import purge_session
from apps.purge.retention import apply_retention
from apps.reviews import comments
from apps.search import vocabulary
from apps.sources.models import Source
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.push.conftest import laptop  # noqa: F401
from tests.support.forms import form_with
from tests.support.stores import import_store


def days_ago(store, name, days, **fields):
    return Transcript(store, name, start=timezone.now() - timedelta(days=days)).prompt(name, **fields)


def names(source):
    return sorted(source.sessions.values_list("native_id", flat=True))


@pytest.fixture
def source(store, admin):
    """Sessions of 5, 20, 40 and 100 days ago. That of 20 has an older subagent, and that of 40 no file any more."""
    transcripts = {days: days_ago(store, f"day-{days}", days) for days in (5, 20, 40, 100)}
    days_ago(store, "agent-1", 95, sessionId="day-20")
    source = import_store(store)
    transcripts[40].path.unlink()
    return sync_source(source).source


def test_the_page_counts_from_the_typed_value_and_saves_nothing_until_it_is_confirmed(signed_in, admin, source):
    route = f"/sources/{source.pk}/"
    comments.start_thread(source.sessions.get(native_id="day-20"), "Look", by=admin)
    form = form_with("retention_days", signed_in.get(route)) | {"retention_days": "9", "name": "Renamed"}

    asked = signed_in.post(route, form)

    assert "This removes 3 sessions, 1 subagent and 1 comment" in asked.text
    assert "The files of 1 session are gone" in asked.text
    assert (sync_source(source).source.retention_days, len(names(source))) == (None, 5)

    comments.start_thread(source.sessions.get(native_id="day-100"), "Keep this", by=admin)
    again = signed_in.post(route, form_with("shown", asked))
    assert (again.status_code, "2 comments" in again.text, len(names(source))) == (409, True, 5)

    assert "Purged 3 sessions" in signed_in.post(route, form_with("shown", again), follow=True).text
    source.refresh_from_db()
    assert (names(source), source.name, source.retention_days) == (["day-5"], "Renamed", 9)


def test_a_period_that_removes_nothing_needs_no_confirmation(signed_in, source):
    route = f"/sources/{source.pk}/"

    assert signed_in.post(route, form_with("name", signed_in.get(route)) | {"retention_days": "365"}).status_code == 302


def test_a_script_can_count_first_and_hold_the_change_to_that_count(api, source):
    route = f"/sources/{source.pk}"
    counted = api.get(f"{route}/retention", days=90)

    mistyped = api.call("PATCH", route, {"retention_days": 9}, shown=counted["fingerprint"])
    meant = api.call("PATCH", route, {"retention_days": 90}, shown=counted["fingerprint"])

    assert (counted["sessions"], mistyped.status_code, meant.status_code) == (1, 409, 200)
    assert names(source) == ["agent-1", "day-20", "day-40", "day-5"]


def test_sessions_whose_files_exist_return_as_the_period_is_raised(api, admin, store, source):
    days_ago(store, "purged", 15)
    purge_session(sync_source(source).source.sessions.get(native_id="purged"), by=admin)

    def kept_with(days):
        api.call("PATCH", f"/sources/{source.pk}", {"retention_days": days})
        return names(sync_source(source).source)

    assert kept_with(9) == ["day-5"]
    assert kept_with(90) == ["agent-1", "day-20", "day-5"]
    assert kept_with(None) == ["agent-1", "day-100", "day-20", "day-5"]
    assert api.items("/problems") == []
    assert len(api.items("/search", q="day-100")) == 1


def test_pushed_sessions_return_with_the_next_push(api, source, laptop):  # noqa: F811
    laptop.push()
    route = f"/sources/{laptop.copy.pk}"
    api.call("PATCH", route, {"retention_days": 9})
    laptop.push()
    assert names(laptop.copy) == ["day-5"]

    api.call("PATCH", route, {"retention_days": 90})
    laptop.push()

    assert names(laptop.copy) == ["agent-1", "day-20", "day-40", "day-5"]


@pytest.mark.parametrize("way", ["command", "route", "button"])
def test_a_sync_that_is_asked_for_leaves_retention_applied(way, api, signed_in, source, capsys):
    Source.objects.update(retention_days=9)

    if way == "command":
        call_command("sync")
        assert ": 1 session," in capsys.readouterr().out
    elif way == "route":
        api.call("POST", "/sync")
    else:
        signed_in.post(f"/sources/{source.pk}/sync/")

    assert names(source) == ["day-5"]


def test_a_session_that_was_resumed_while_nothing_synced_does_not_expire(store, admin):
    transcript = days_ago(store, "resumed", 40)
    days_ago(store, "idle", 60)
    source = import_store(store)
    Source.objects.update(retention_days=30, synced_at=timezone.now() - timedelta(days=20))
    transcript.now = timezone.now()
    transcript.prompt("Back again")

    apply_retention()

    assert names(source) == ["resumed"]


def test_pushed_sessions_expire_too(source, laptop):  # noqa: F811
    laptop.push()
    Source.objects.filter(pk=laptop.copy.pk).update(retention_days=9)

    apply_retention()

    assert names(laptop.copy) == ["day-5"]


def test_an_expiry_leaves_the_index_to_a_later_job_that_runs_no_full_vacuum(transactional_db, api, store):
    days_ago(store, "narwhal", 40)
    import_store(store)
    Source.objects.update(retention_days=30)

    with CaptureQueriesContext(connection) as queries:
        apply_retention()
        run_due_jobs()
        assert (api.items("/search", q="narwhal"), "narwhal" in vocabulary.all_words()) == ([], True)
        erase_expired_text.drain()

    assert "narwhal" not in vocabulary.all_words()
    assert not any("FULL True" in query["sql"] for query in queries)
