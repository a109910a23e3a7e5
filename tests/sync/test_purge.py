import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from apps.accounts.models import AuditEntry
from apps.jobs.job import failures
from apps.purge.erasing import erase_purged_text
from apps.purge.removal import expire_sessions, purge_session
from apps.search import vocabulary
from apps.sessions.models import Body, FileEdit, Session, Step
from apps.sources.models import RawChunk, Source
from apps.sync.run import sync_source
from apps.usage.models import Request
from tests.formats.claude_code.writer import Transcript
from tests.formats.crabtalk.writer import write_run
from tests.support.api import Api
from tests.support.stores import append, import_store

pytestmark = pytest.mark.django_db

IMPORTED = (Session, Step, Body, FileEdit, Request, RawChunk)


def row_counts():
    return [model.objects.count() for model in IMPORTED]


def test_a_purged_session_leaves_nothing_and_does_not_come_back(store, api):
    transcript = Transcript(store).prompt("Pelican plans").call("Write", {"file_path": "a", "content": "b"})
    append(transcript.path, "damage\n")
    Transcript(store, "agent-1").prompt("Look", sessionId="s1").reply("Looked")
    source = import_store(store)

    answer = api.call("POST", f"/sessions/{source.sessions.get(native_id='s1').pk}/purge")
    transcript.prompt("More pelicans")
    sync_source(source)

    assert answer.json() == {"sessions": 2, "copies_left": []}
    assert row_counts() == [0] * len(IMPORTED)
    assert api.items("/problems") == api.items("/search", q="pelican") == []
    assert transcript.path.exists()
    assert AuditEntry.objects.filter(action="session.purge").count() == 1


def test_a_fork_takes_over_the_history_of_its_purged_original(sample, api):
    source = import_store(sample("claude-code/traps"))

    api.call("POST", f"/sessions/{source.sessions.get(native_id__startswith='c0000007').pk}/purge")

    fork = source.sessions.get(native_id__startswith="c0000006")
    assert (fork.prompts, fork.tool_calls, fork.output_tokens) == (2, 1, 90 + 150)


def test_only_the_owner_or_an_admin_can_purge(store, reviewer, viewer):
    Transcript(store).prompt("Hello")
    source = import_store(store, owner=viewer)

    assert Api(reviewer).call("POST", f"/sessions/{source.sessions.get().pk}/purge").status_code == 403
    assert Api(reviewer).call("POST", f"/sources/{source.pk}/purge").status_code == 403
    assert Api(viewer).call("POST", f"/sources/{source.pk}/purge").status_code == 204
    assert row_counts() == [0] * len(IMPORTED)
    assert not Source.objects.exists()


def test_retention_removes_idle_sessions_until_they_are_resumed(store, api):
    now = timezone.now()
    old = Transcript(store, "old", start=now - timedelta(days=40)).prompt("Long ago")
    Transcript(store, "recent", start=now - timedelta(days=20)).prompt("Lately")
    source = import_store(store)

    api.call("PATCH", f"/sources/{source.pk}", {"retention_days": 30})
    sync_source(source)
    old.path.touch()
    sync_source(source)
    assert [session.native_id for session in source.sessions.all()] == ["recent"]

    old.now = now
    old.prompt("Picking this up again")
    sync_source(source)
    assert source.sessions.get(native_id="old").prompts == 2


def test_purged_words_leave_the_data_folder_and_discovery_leaves_the_store_alone(new_desk):
    desk = new_desk()
    Transcript(desk.home / ".claude").prompt("quetzalcoatlus")
    server = desk.serve()
    client = desk.client(server)
    client.post("/sync")
    assert len(client.get("/search", params={"q": "zalcoa"}).json()["items"]) == 1

    client.post("/sources/1/purge").raise_for_status()

    assert [path for path in desk.data.rglob("*") if path.is_file() and b"zalcoa" in path.read_bytes()] == []
    server.terminate()
    assert desk.client(desk.serve()).get("/sources").json()["items"] == []


def test_the_words_of_a_purge_that_is_cut_short_are_erased_by_a_job(store, admin, monkeypatch):
    Transcript(store).prompt("quetzalcoatlus")
    source = import_store(store)
    monkeypatch.setattr("apps.purge.removal.erase_now", lambda erasure: None)
    purge_session(source.sessions.get(), by=admin)
    assert "quetzalcoatlus" in vocabulary.all_words()

    erase_purged_text.drain()

    assert "quetzalcoatlus" not in vocabulary.all_words()


def test_a_purge_during_a_long_read_stands_and_is_erased_afterwards(transactional_db, store, api, monkeypatch):
    Transcript(store).prompt("quetzalcoatlus")
    session = import_store(store).sessions.get()
    monkeypatch.setattr("apps.purge.erasing.LOG_WAIT_S", 0)
    on_sqlite = connection.vendor == "sqlite"  # Only its log is held back by a reader.
    with closing(sqlite3.connect(connection.settings_dict["NAME"] if on_sqlite else ":memory:")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM sqlite_master").fetchall()
        assert api.call("POST", f"/sessions/{session.pk}/purge").status_code == 200
    assert [failure.cause for failure in failures()] == ["TimeoutError"] * on_sqlite

    erase_purged_text.drain()

    assert failures() == []


def test_retention_waits_for_a_subagent_at_any_depth(store):
    for name, days in (("top", 40), ("middle", 40), ("bottom", 1)):
        Transcript(store, name, start=timezone.now() - timedelta(days=days)).prompt(name)
    source = import_store(store)
    for child, parent in (("middle", "top"), ("bottom", "middle")):
        source.sessions.filter(native_id=child).update(parent=source.sessions.get(native_id=parent))
    source.retention_days = 30

    assert expire_sessions(source) == 0
    source.sessions.update(active_at=timezone.now() - timedelta(days=31))
    assert expire_sessions(source) == 3


def test_a_new_session_with_a_purged_ones_id_and_first_prompt_is_imported(tmp_path, admin):
    write_run(tmp_path, "Good morning", "Rain today", day=1)
    source = import_store(tmp_path)
    purge_session(source.sessions.get(), by=admin)

    (tmp_path / "sessions/crab_user_1/step-000001").write_text("damage")
    sync_source(source)
    assert not source.sessions.exists()

    write_run(tmp_path, "Good morning", "Sun today", day=2)
    sync_source(source)
    assert source.sessions.get().started_at.day == 2


def test_a_sources_purge_counts_sessions_as_the_list_does_and_subagents_apart(signed_in, store):
    chat = Transcript(store).prompt("Delegate it")
    chat.path = chat.path.parent / "s1/subagents/agent-a1.jsonl"
    chat.reply("Done", isSidechain=True)

    assert "Removes its 1 session and 1 subagent" in signed_in.get(f"/sources/{import_store(store).pk}/").text
