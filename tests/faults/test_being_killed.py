"""A forked copy of this process is killed just before one of its SQL statements or file operations."""

import itertools
import multiprocessing
import os
import random
import shutil
import signal
import sys

import pytest
from django.db import connection

from apps.configs.models import Entry
from apps.sessions.models import Session
from apps.stores.discovery import Store
from apps.sync import reading, run
from apps.sync.adding import add_source
from apps.sync.run import sync_source
from tests.faults.mutating import ROUNDS
from tests.formats.folder import Folder
from tests.formats.writers import writer_of
from tests.support.stores import import_store, snapshot

pytestmark = [
    pytest.mark.usefixtures("transactional_db"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]

FILE_EVENTS = ("open", "os.rename", "os.link", "os.remove", "os.mkdir", "os.chmod")


def killed_at(point, work, root, *, statements=("INSERT", "UPDATE", "DELETE")):
    """False if the work was over before it reached that point."""
    connection.close()
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    points = itertools.count()

    def pass_point(counts):
        if counts and next(points) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    def before_statement(execute, sql, *rest):
        pass_point(sql.startswith(statements))
        return execute(sql, *rest)

    def before_file_operation(event, arguments):
        if event in FILE_EVENTS and str(arguments[0]).startswith(str(root)):
            pass_point(event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR))

    try:
        sys.addaudithook(before_file_operation)
        with connection.execute_wrapper(before_statement):
            work()
        os._exit(0)
    finally:
        os._exit(1)


def visible_files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and path.name[0] != "."}


def found_by(api, source, word):
    sessions = source.sessions.filter(pk__in=[item["session_id"] for item in api.items("/search", q=word)])
    return sorted(sessions.values_list("native_id", flat=True))


@pytest.mark.parametrize("case", ["claude-code/traps", "crabtalk/typical"])
def test_an_import_that_is_killed_again_and_again_ends_like_one_that_was_not(
    case, sample, tmp_path, api, monkeypatch, unrelated_sources
):
    monkeypatch.setattr(run, "BATCH_WEIGHT", 1)
    whole, rng = import_store(sample(case)), random.Random(ROUNDS)
    source = add_source(Store(whole.kind, shutil.copytree(whole.root, tmp_path / "again")))

    kills = [killed_at(rng.randrange(45), lambda: sync_source(source), source.root) for _ in range(5 * ROUNDS)]
    sync_source(source)

    assert sum(kills) >= 2
    assert snapshot(source) == snapshot(whole)
    assert found_by(api, source, "the") == found_by(api, whole, "the") != []
    assert Entry.objects.filter(source=source).count() == Entry.objects.filter(source=whole).count()


def test_a_config_save_that_is_killed_leaves_the_old_file_or_the_new_one(api, tmp_path):
    path = tmp_path / "store" / "agents" / "scout.md"
    path.parent.mkdir(parents=True)
    path.write_text("---\nname: scout\ndescription: Start\n---\nLook.\n")
    source = sync_source(add_source(Store("claude-code", path.parents[1]), writable=True)).source
    outcomes = []

    for point in itertools.count():
        [entry], before = api.items("/agents"), path.read_text()
        body = {"revision": entry["revision"], "fields": {"description": f"Try {point}"}}
        after = before.replace(entry["fields"]["description"], f"Try {point}")

        def save(entry=entry, body=body):
            assert api.call("PATCH", f"/agents/{entry['id']}", body).status_code == 200

        was_killed = killed_at(point, save, source.root)
        sync_source(source)

        assert list(visible_files(source.root).values()) in ([before.encode()], [after.encode()])
        outcomes.append(path.read_text() == after)
        [now] = api.items("/agents")
        assert now["revision"] == entry["revision"] + outcomes[-1]
        assert f"description: {now['fields']['description']}\n" in path.read_text()
        if not was_killed:
            break

    assert set(outcomes[:-1]) == {False, True}


def test_a_chat_move_that_is_killed_leaves_one_whole_chat(api, tmp_path):
    folder = Folder(writer_of("arc-llama"), tmp_path / "store")
    folder.write("a", ["first", "second"])
    folder.source.writable = True
    folder.source.save()
    session = folder.sync().session("a")

    for point in range(9):

        def move(name=f"folder-{point}"):
            assert api.call("PATCH", f"/chats/{session.pk}", {"folder": name}).status_code == 200

        killed_at(point, move, folder.root)

        assert (folder.sync().prompts("a", gone=False), folder.problems()) == (["first", "second"], [])
        assert Session.objects.get(archived=False) == session

    assert api.call("PATCH", f"/chats/{session.pk}", {"folder": "last"}).status_code == 200
    assert [path.parent.name for path in visible_files(folder.root)] == ["last"]


def test_an_import_goes_on_when_its_workers_die(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(reading, "MIN_UNITS_FOR_WORKERS", 2)
    monkeypatch.setattr(reading, "UNITS_PER_TASK", 1)
    monkeypatch.setattr(reading, "QUEUED_PER_WORKER", 1)
    monkeypatch.setattr(run, "BATCH_WEIGHT", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    folder, names = Folder(writer_of("claude-code"), tmp_path / "store"), [f"s{number}" for number in range(8)]
    for name in names:
        folder.write(name, [f"ask {name}"])

    def kill_workers(done, total):
        for worker in multiprocessing.active_children():
            worker.kill()

    sync_source(folder.source, kill_workers)

    assert "the import goes on without workers" in caplog.text
    assert [folder.prompts(name) for name in names] == [[f"ask {name}"] for name in names]
    assert folder.problems() == []
