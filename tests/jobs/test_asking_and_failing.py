import io
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from apps.jobs.job import failures, job_at
from apps.jobs.runner import run_due_jobs
from tests.formats.claude_code.writer import Transcript
from tests.jobs.toys import count, runs, switch, tick
from tests.support.stores import import_store

pytestmark = pytest.mark.django_db


def seconds_until_due():
    return round((DBTaskResult.objects.get().run_after - timezone.now()).total_seconds(), -1)


def test_asking_twice_makes_one_run_and_a_success_leaves_no_row():
    for number in (1, 2, 1):
        count.ask(number)
    count.enqueue(2)  # As two transactions on PostgreSQL leave it when they ask at the same moment.
    assert DBTaskResult.objects.count() == 3

    run_due_jobs()

    assert (sorted(runs()), DBTaskResult.objects.count()) == (["count 1", "count 2"], 0)


def test_a_job_asked_for_in_a_transaction_that_fails_does_not_run():
    with transaction.atomic():
        count.ask(1)
        transaction.set_rollback(True)

    count.drain()

    assert runs() == []


def test_the_earliest_time_asked_for_counts_and_draining_does_not_wait_for_it():
    for minutes in (20, 10, 30):
        count.ask(1, within=timedelta(minutes=minutes))
    run_due_jobs()
    assert (runs(), seconds_until_due()) == ([], 600)

    count.drain()

    assert runs() == ["count 1"]


def test_a_recurring_job_asks_for_its_next_run():
    tick.ask()
    run_due_jobs()
    run_due_jobs()

    assert (runs(), seconds_until_due()) == (["tick"], 3600)


def test_pauses_grow_with_each_failure_and_asking_does_not_shorten_them():
    switch("broken").touch()
    count.ask(1)
    pauses = []
    for _ in range(8):
        with pytest.raises(ValueError, match="merger"):
            count.drain()
        count.ask(1)
        pauses.append(seconds_until_due())

    assert pauses == [10, 20, 40, 80, 160, 320, 600, 600]


def test_a_failure_shows_to_admins_without_its_message_until_the_job_succeeds(client, admin, reviewer):
    def seen_by(person):
        client.force_login(person)
        return client.get("/sources/").text

    def doctor():
        call_command("doctor", stdout=(output := io.StringIO()))
        return output.getvalue()

    switch("broken").touch()
    count.ask(1)
    run_due_jobs()

    assert "Counting failed" in seen_by(admin)
    assert "Counting failed" not in seen_by(reviewer)
    assert "warning  Counting failed 1 time (ValueError)." in doctor()
    assert "merger" not in seen_by(admin) + doctor() + str(list(DBTaskResult.objects.values()))

    switch("broken").unlink()
    count.drain()
    assert (failures(), "No background job is failing" in doctor()) == ([], True)


def test_a_job_that_this_version_lacks_is_dropped():
    count.ask(1)
    DBTaskResult.objects.update(task_path="apps.gone.count", exception_class_path="OSError")
    tick.ask()
    assert failures() == []

    run_due_jobs()

    assert [run.task_path for run in DBTaskResult.objects.all()] == [tick.module_path]


def test_the_settings_name_jobs():
    from config.settings import JOBS_AT_START

    assert all(job_at(path).label for path in JOBS_AT_START + settings.JOBS_AFTER_SYNC)


def test_a_sync_asks_for_the_jobs_that_follow_it_and_the_route_runs_them(settings, store, api):
    settings.JOBS_AFTER_SYNC = [tick.module_path]
    settings.JOBS_IN_THE_BACKGROUND = []
    Transcript(store).prompt("Hello")
    import_store(store)
    assert (runs(), DBTaskResult.objects.get().task_path) == ([], tick.module_path)

    assert api.call("POST", "/sync").status_code == 200

    assert runs() == ["tick"]
