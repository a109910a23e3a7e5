"""A session's figures and rollups follow every kind of change, and an append costs no more queries as it grows."""

import shutil

from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.ingest.run import refresh
from apps.sync.run import sync_source
from apps.usage.models import ModelUse, ToolError, ToolUse
from apps.usage.repricing import set_price
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store, snapshot

ROLLUPS = (ModelUse, ToolUse, ToolError)


def state(source):
    return snapshot(source), [{row[1:] for row in model.objects.values_list()} for model in ROLLUPS]


def assert_same_as_worked_out_afresh(source):
    kept_up = state(source)
    for model in ROLLUPS:
        model.objects.all().delete()
    refresh(source, list(source.sessions.all()))
    assert state(source) == kept_up


def work(session, rounds):
    for number in range(rounds):
        session.prompt(f"Round {number}").call("Bash", {"command": "make"}, "No", failed=number % 2 == 1, seconds=300)
        session.call("Write", {"file_path": f"/home/dev/shop/{number}.py", "content": "x"})
    return session


def test_appends_a_price_a_rewrite_and_a_fork_all_reach_the_figures(admin, store):
    session = work(Transcript(store, "s2"), 4).call("Bash", {"command": "slow"}, None, call_id="late")
    source = import_store(store)

    def rewrite():
        session.path.write_text("".join(session.path.read_text().splitlines(keepends=True)[5:]))

    changes = [
        lambda: work(session, 3),
        lambda: session.result("late", "Too slow", failed=True),
        lambda: set_price(admin, session.model, input=7_000_000, output=9_000_000),
        rewrite,
        lambda: shutil.copy(session.path, session.path.with_name("s1.jsonl")),
        lambda: work(session, 1),
    ]
    for change in changes:
        before = state(source)
        change()
        sync_source(source)
        assert state(source) != before
        assert_same_as_worked_out_afresh(source)


def test_an_append_costs_as_many_queries_however_long_the_session_is(db, store):
    session = work(Transcript(store), 20)
    source = import_store(store)

    def queries_of_an_append():
        session.prompt("Once more", seconds=3600).reply("Done")
        with CaptureQueriesContext(connection) as queries:
            sync_source(source)
        return len(queries)

    queries_of_an_append()
    when_short = queries_of_an_append()
    work(session, 200)
    sync_source(source)
    queries_of_an_append()

    assert queries_of_an_append() == when_short
