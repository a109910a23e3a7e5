import inspect
import re
from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps
from django.db.migrations.loader import MigrationLoader

from apps.lib.writing import apply
from apps.reviews.models import Thread
from apps.sessions.models import FileEdit
from apps.stores.formats.tinyagents import operations, reading
from apps.stores.registry import FORMATS
from apps.sync.run import sync_source
from apps.usage.models import Request
from apps.writeback import operation
from tests.formats.claude_code.writer import Transcript
from tests.formats.tinyagents.writer import assistant, line, result, user, write_lines
from tests.support.stores import import_store
from tests.support.writable import answer

upgrade = import_module("apps.writeback.migrations.0001_count_copies_once")


@pytest.fixture
def original(store, db):
    edit = {"file_path": "/home/dev/shop/a.py", "old_string": "a", "new_string": "b"}
    Transcript(store).prompt("Fix it").call("Edit", edit).reply("Done")
    return import_store(store).sessions.get()


def save_copy(api, original, kind, tmp_path):
    target = answer(api.call("POST", "/stores", {"kind": kind, "path": str(tmp_path / "copies")}), 201)
    body = {"source_id": target["id"], "native_id": "copy"}
    return answer(api.call("POST", f"/sessions/{original.pk}/save-as", body), 201)


def calls_and_edits(api):
    return sum(tool["calls"] for tool in api.items("/tools")), FileEdit.objects.made().count()


def read_everything_again(api, kind, monkeypatch):
    monkeypatch.setitem(FORMATS, kind, replace(FORMATS[kind], version=FORMATS[kind].version + 1))
    answer(api.call("POST", "/sync"), 200)


@pytest.mark.parametrize("kind", ["arc-llama", "tinycortex", "vtcode"])
def test_a_saved_copy_adds_no_calls_or_edits(api, original, tmp_path, monkeypatch, kind):
    copy = save_copy(api, original, kind, tmp_path)
    assert (copy["prompts"], calls_and_edits(api)) == (1, (1, 1))

    read_everything_again(api, kind, monkeypatch)
    assert calls_and_edits(api) == (1, 1)

    answer(api.call("POST", f"/changes/{copy['change_id']}/undo"), 200)
    assert calls_and_edits(api) == (1, 1)


def test_a_call_that_is_made_in_a_copy_counts(api, original, tmp_path):
    copy = save_copy(api, original, "arc-llama", tmp_path)

    answer(api.call("POST", f"/chats/{copy['id']}/messages", {"role": "tool", "content": "ls:\na.py"}), 201)

    assert calls_and_edits(api) == (2, 1)


def test_a_copied_thread_without_usage_adds_no_calls(api, tmp_path):
    write_lines(tmp_path / "t.jsonl", line("c1", [user("Go"), assistant(calls=["a"], tokens=0), result("a", "ok")]))
    thread = import_store(tmp_path, writable=True).sessions.get()

    answer(api.call("POST", f"/sessions/{thread.pk}/copy", {"native_id": "u"}), 201)

    assert calls_and_edits(api) == (1, 0)


@pytest.mark.parametrize("kind", ["arc-llama", "tinycortex", "vtcode"])
def test_the_upgrade_mends_a_copy_that_was_counted(api, original, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(operation, "mark_as_copy", lambda session: None)
    copy = save_copy(api, original, kind, tmp_path)
    answer(api.call("POST", f"/changes/{copy['change_id']}/undo"), 200)
    assert calls_and_edits(api)[0] == 2

    upgrade.mark_saved_copies(apps, None)
    answer(api.call("POST", "/sync"), 200)

    assert calls_and_edits(api) == (1, 1)


def test_the_upgrade_joins_a_pruned_step_with_its_twin(api, tmp_path, monkeypatch):
    first = line("c1", [user("Go"), assistant("Done")])
    second = line("c2", [user("Go"), assistant("Done", trusted_verbatim=False), user("More")], run="run-2")
    write_lines(tmp_path / "t.jsonl", first, second)
    source = import_store(tmp_path)
    session = source.sessions.get()
    Thread.objects.create(session=session, step_key=session.steps.get(kind="reply").key)
    with monkeypatch.context() as patch:
        patch.setattr(reading, "keep_given_keys", lambda *_: False)
        apply(tmp_path, operations.prune(tmp_path, "t", 1).changes)
        sync_source(source)
    assert (session.steps.filter(kind="reply").count(), Request.objects.count()) == (2, 2)

    upgrade.mend_pruned_threads(apps, None)
    read_everything_again(api, "tinyagents", monkeypatch)

    assert session.steps.get(kind="reply", gone=False).key == Thread.objects.get().step_key
    assert (session.steps.count(), api.get("/usage")["totals"]["tokens"]["output"]) == (3, 10)


def test_the_upgrade_needs_none_of_our_code_and_sees_the_tables_as_they_were_released():
    graph = MigrationLoader(None).graph
    this = ("writeback", "0001_count_copies_once")
    released = upgrade.Migration.dependencies
    later = [node for node in graph.nodes if node[0] in dict(released) and node not in released]

    assert not re.search(r"^(from|import) apps", inspect.getsource(upgrade), re.MULTILINE)
    # Make such a migration depend on this one.
    assert [node for node in later if this not in graph.forwards_plan(node)] == []
