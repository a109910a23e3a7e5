"""A long session's figures come from remembered blocks, and must equal those of reading it whole."""

import shutil

import pytest

from apps.ingest.figures import refresh_figures
from apps.sessions.models import Session
from apps.sync.run import sync_source
from apps.usage import blocks
from apps.usage.models import ModelUse, ToolError, ToolUse
from apps.usage.repricing import set_price
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store, snapshot


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 3)


def state(source):
    rollups = [{row[1:] for row in model.objects.values_list()} for model in (ModelUse, ToolUse, ToolError)]
    return snapshot(source), rollups


def assert_same_as_read_whole(source):
    from_blocks = state(source)
    for session in Session.objects.all():
        session.step_count = 0
        refresh_figures(source, session)
    assert state(source) == from_blocks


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
        assert_same_as_read_whole(source)


def test_an_append_reads_only_the_last_blocks(db, store):
    session = work(Transcript(store), 20)
    source = import_store(store)
    session.prompt("Once")
    sync_source(source)
    misses = blocks._remembered.cache_info().misses

    session.prompt("Twice")
    sync_source(source)

    assert blocks._remembered.cache_info().misses == misses + 1
