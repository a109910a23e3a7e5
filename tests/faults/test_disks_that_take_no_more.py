"""A full or read-only disk refuses the write in plain words, and the same write works once there is room."""

import errno
import itertools
import multiprocessing
import os
import resource
import shutil
from contextlib import contextmanager

import pytest
from django.db import connection

from apps.sources.models import Write
from apps.stores.discovery import Store
from apps.sync import reading, run
from apps.sync.adding import add_source
from tests.support.stores import import_store, snapshot


def files_in(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@contextmanager
def database_that_fills_up():
    """SQLite's own page limit, or on PostgreSQL the error that its full disk raises."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA max_page_count = 1")
            yield
            cursor.execute("PRAGMA max_page_count = 1073741823")
            return
    inserts = itertools.count()

    def filling(execute, sql, values, many, context):
        if sql.startswith("INSERT") and next(inserts) > 40:
            sql, values, many = "DO $$ BEGIN RAISE disk_full; END $$", None, False
            return context["cursor"].execute(sql)
        return execute(sql, values, many, context)

    with connection.execute_wrapper(filling):
        yield


def test_an_import_that_fills_the_database_says_so_and_is_finished_later(transactional_db, api, sample, monkeypatch):
    monkeypatch.setattr(run, "BATCH_WEIGHT", 1)
    whole = import_store(sample("claude-code/traps"))
    source = add_source(Store(whole.kind, shutil.copytree(whole.root, whole.root.with_name("again"))))
    if connection.vendor == "sqlite":
        connection.cursor().execute("VACUUM")
    api.client.raise_request_exception = False

    with database_that_fills_up():
        answer = api.call("POST", "/sync")

    assert (answer.status_code, "disk is full" in answer.json()["detail"]) == (503, True)
    assert source.sessions.count() < whole.sessions.count()
    assert api.call("POST", "/sync").status_code == 200
    assert snapshot(source) == snapshot(whole)


def save_a_config(api, source):
    agent = api.items("/agents")[0]
    body = {"revision": agent["revision"], "fields": {"description": "Changed"}}
    return api.call("PATCH", f"/agents/{agent['id']}", body)


def copy_a_thread(api, source):
    """Two files: the checkpoints and their pending writes."""
    return api.call("POST", f"/sessions/{source.sessions.get(native_id='release-4.18').pk}/copy", {"native_id": "copy"})


@pytest.mark.parametrize("error", [errno.ENOSPC, errno.EROFS])
@pytest.mark.parametrize(
    ("case", "write", "files_that_fit"), [("crabtalk", save_a_config, 0), ("tinyagents", copy_a_thread, 1)]
)
def test_a_write_that_the_store_refuses_changes_nothing(api, sample, monkeypatch, error, case, write, files_that_fit):
    source = import_store(sample(f"{case}/typical"), writable=True)
    files, rows, written = files_in(source.root), snapshot(source), itertools.count()

    def refusing(descriptor):
        if next(written) >= files_that_fit:
            raise OSError(error, os.strerror(error))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", refusing)
        answer = write(api, source)

    assert f"could not be written: {os.strerror(error)}. Nothing was changed." in answer.json()["detail"]
    assert (files_in(source.root), snapshot(source), Write.objects.count()) == (files, rows, 0)
    assert write(api, source).status_code in (200, 201)


def test_an_import_goes_on_when_its_workers_find_no_room(db, sample, tmp_path, monkeypatch, caplog):
    whole = import_store(sample("claude-code/traps"))
    again = shutil.copytree(whole.root, tmp_path / "again")
    monkeypatch.setattr(reading, "MIN_UNITS_FOR_WORKERS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    start = multiprocessing.process.BaseProcess.start

    def start_with_no_room(process):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
        try:
            start(process)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    monkeypatch.setattr(multiprocessing.process.BaseProcess, "start", start_with_no_room)

    assert snapshot(import_store(again)) == snapshot(whole)
    assert "the import goes on without workers" in caplog.text
