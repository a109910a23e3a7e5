"""The runner's threads, and forked copies of this process as other servers."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection, transaction
from django_tasks_db.models import DBTaskResult

from apps.jobs import runner
from apps.jobs.job import failures
from apps.jobs.runner import Runner, run_due_jobs
from tests.jobs.toys import count, crash, dawdle, note, runs, switch, tick
from tests.support.desk import eventually

pytestmark = [
    pytest.mark.usefixtures("transactional_db"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def forked(work):
    connection.close()
    if child := os.fork():
        return child
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def in_a_thread(work):
    with closing(connection):
        work()


def test_a_slow_job_holds_up_no_other_and_runs_again_if_asked_meanwhile(settings):
    settings.JOBS_AT_START = [dawdle.module_path]
    with Runner():
        eventually(runs)
        count.ask(1)
        dawdle.ask()
        eventually(lambda: "count 1" in runs())
        switch("go").touch()
        eventually(lambda: not DBTaskResult.objects.exists())

    assert runs() == ["begun", "count 1", "ended", "begun", "ended"]


def test_draining_waits_for_a_run_in_another_process():
    dawdle.ask()
    child = forked(run_due_jobs)
    eventually(runs)
    run_due_jobs()  # It neither waits nor takes the run for one that was cut short.

    with ThreadPoolExecutor() as pool:
        pool.submit(in_a_thread, dawdle.drain).add_done_callback(lambda _: note("drained"))
        switch("go").touch()

    assert (status_of(child), runs()) == (0, ["begun", "ended", "drained"])


def test_several_processes_do_each_run_once():
    for number in range(30):
        count.ask(number)

    children = [forked(count.run_due) for _ in range(3)]

    assert [status_of(child) for child in children] == [0, 0, 0]
    assert sorted(runs()) == sorted(f"count {number}" for number in range(30))


def test_a_run_that_is_killed_or_stopped_is_taken_up_by_the_next_server():
    dawdle.ask()
    child = forked(run_due_jobs)
    eventually(runs)
    os.kill(child, signal.SIGKILL)
    status_of(child)
    with Runner():
        eventually(lambda: len(runs()) == 2)
    assert failures() == []

    switch("go").touch()
    dawdle.drain()

    assert runs() == ["begun", "begun", "begun", "ended"]


def test_a_job_that_keeps_ending_its_process_is_paused_and_reported():
    crash.ask()

    statuses = [status_of(forked(run_due_jobs)) for _ in range(3)]

    assert statuses == [-signal.SIGKILL, -signal.SIGKILL, 0]
    assert [(failure.label, failure.cause) for failure in failures()] == [("Crashing", "its process ended")]


@pytest.mark.parametrize("point", range(4))
def test_a_recurring_job_is_not_lost_wherever_the_runner_is_killed(point):
    writes = []

    def kill_at_point(execute, statement, *rest):
        if statement.startswith(("INSERT", "UPDATE", "DELETE")):
            if len(writes) == point:
                os.kill(os.getpid(), signal.SIGKILL)
            writes.append(statement)
        return execute(statement, *rest)

    def work():
        with connection.execute_wrapper(kill_at_point):
            run_due_jobs()

    tick.ask()
    assert status_of(forked(work)) == -signal.SIGKILL
    run_due_jobs()

    assert "tick" in runs()
    assert (DBTaskResult.objects.count(), DBTaskResult.objects.ready().count()) == (1, 0)


def test_a_waiting_run_does_not_start_before_the_transaction_that_asks_again_commits():
    count.ask(1)
    with ThreadPoolExecutor() as pool, transaction.atomic():
        count.ask(1)
        running = pool.submit(in_a_thread, count.run_due)
        with pytest.raises(TimeoutError):
            running.result(0.2)
        note("commit")

    assert runs() == ["commit", "count 1"]


def test_an_idle_runner_looks_for_work_while_someone_else_writes(monkeypatch):
    tick.ask()
    run_due_jobs()
    looks, due_jobs = [], runner._due_jobs
    monkeypatch.setattr(runner, "_due_jobs", lambda: looks.append(list(due_jobs())) or [])

    with transaction.atomic(), Runner():
        eventually(lambda: len(looks) > 2)

    assert not any(looks)
