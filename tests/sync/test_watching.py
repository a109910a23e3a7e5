import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from types import SimpleNamespace

import pytest
from django.db import connection

from apps.lib.disk import stamp_of
from apps.sessions.models import Session
from apps.stores.discovery import Store
from apps.sync import watcher
from apps.sync.adding import add_source
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.support import growing
from tests.support.desk import eventually
from tests.support.stores import import_store, snapshot

pytestmark = pytest.mark.usefixtures("transactional_db")


def has(native_id, prompts):
    return lambda: Session.objects.filter(native_id=native_id, prompts=prompts).exists()


def test_file_events_bring_new_sessions_without_a_rescan(store, monkeypatch):
    monkeypatch.setattr(watcher, "MIN_RESCAN_S", 300)
    Transcript(store).prompt("Hello")
    add_source(Store("claude-code", store))
    other = Transcript(store, "s2", cwd="/home/dev/other")

    with watcher.Watcher():
        eventually(has("s1", 1))
        eventually(lambda: other.prompt("New") and Session.objects.filter(native_id="s2").exists())


def test_without_events_an_active_file_is_polled(store, monkeypatch):
    monkeypatch.setattr(watcher, "MIN_RESCAN_S", 300)
    transcript = Transcript(store).prompt("Hello")
    add_source(Store("claude-code", store))

    with watcher.Watcher(use_events=False):
        eventually(has("s1", 1))
        transcript.prompt("Again")
        eventually(has("s1", 2))


def test_an_active_file_is_imported_without_another_listing(store, monkeypatch):
    monkeypatch.setattr(watcher, "MIN_RESCAN_S", 300)
    whole_syncs = []
    monkeypatch.setattr(watcher, "sync_source", lambda *a, **named: whole_syncs.append(a) or sync_source(*a, **named))
    transcript = Transcript(store).prompt("Hello")
    add_source(Store("claude-code", store))

    with watcher.Watcher(use_events=False):
        for prompts in (1, 2, 3):
            eventually(has("s1", prompts))
            transcript.prompt("Again")

    assert len(whole_syncs) == 1


def test_without_events_the_rescan_finds_a_root_that_was_recreated(store, monkeypatch):
    monkeypatch.setattr(watcher, "MAX_RESCAN_S", 0.1)
    Transcript(store).prompt("Hello")
    import_store(store)

    with watcher.Watcher(use_events=False):
        shutil.rmtree(store)
        Transcript(store, "s2").prompt("New")
        eventually(has("s2", 1))


def test_syncs_at_the_same_time_double_nothing(sample, tmp_path):
    root = sample("claude-code/traps")
    source = add_source(Store("claude-code", root))

    def sync(_):
        with closing(connection):
            return sync_source(source).files_read

    with ThreadPoolExecutor(4) as pool:
        files_read = sorted(pool.map(sync, range(4)))

    assert files_read == [0, 0, 0, 14]
    assert snapshot(source) == snapshot(import_store(shutil.copytree(root, tmp_path / "again")))


def test_without_events_a_file_is_polled_whatever_stamp_its_format_gives_it(tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "MIN_RESCAN_S", 300)
    growing.grow(tmp_path, growing.gemini_cli([0]))
    add_source(Store("gemini-cli", tmp_path))

    with watcher.Watcher(use_events=False):
        eventually(has("long", 1))
        growing.grow(tmp_path, growing.gemini_cli([1]))
        eventually(has("long", 2), timeout_s=10)


def test_a_listing_stamps_a_file_as_a_poll_does_where_folder_entries_have_no_inode(store, monkeypatch):
    """As on Windows."""

    class WithoutInode:
        def __init__(self, entry):
            self.entry = entry

        def __getattr__(self, name):
            return getattr(self.entry, name)

        def stat(self):
            status = self.entry.stat()
            return SimpleNamespace(**{name: getattr(status, name) for name in dir(status)} | {"st_ino": 0})

    transcript = Transcript(store).prompt("Hello")
    source = add_source(Store("claude-code", store))
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: nullcontext([WithoutInode(each) for each in scandir(path)]))

    assert sync_source(source).active_files == {str(transcript.path): stamp_of(transcript.path.stat())}
