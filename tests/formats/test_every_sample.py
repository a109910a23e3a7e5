"""The contract that every format keeps, checked on each store in its samples folder."""

import json
import os
import random
import shutil

import pytest

from apps.stores.discovery import Store, find_stores
from apps.stores.reading import resuming
from apps.stores.registry import FORMATS
from apps.sync.adding import add_source
from apps.sync.run import sync_source
from tests.faults.mutating import ROUNDS
from tests.record_interface import KEYS, current_keys
from tests.support.samples import CASES, sample_path
from tests.support.stores import append, import_store, snapshot

pytestmark = [pytest.mark.django_db, pytest.mark.parametrize("case", CASES)]

API_NAMES = {"title": "native_title", "parent": "parent_native_id"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(("-wal", "-shm")))
    return {path: path.read_bytes() for path in sorted(files)}


def session_files(store, kind):
    """The files that the format lists, whole or in part."""
    paths = {store / entry.path.partition("#")[0] for entry in FORMATS[kind].list_files(store)}
    return sorted(path for path in paths if path.is_file())


_clean_snapshots = {}


@pytest.fixture
def clean(case, sample):
    """The snapshot of one plain import. It is made once for all the tests of a case."""
    if case not in _clean_snapshots:
        _clean_snapshots[case] = snapshot(import_store(sample(case)))
    return _clean_snapshots[case]


def test_every_key_that_a_release_gave_is_still_given(case):
    now = current_keys(case)

    for name, keys in json.loads(KEYS.read_text()).get(case, {}).items():
        assert set(keys.split()) <= set(now[name].split())


def test_figures_are_the_expected_ones(case, sample, api):
    expected = json.loads((sample_path(case) / "expected.json").read_text(encoding="utf-8"))
    source = import_store(sample(case))

    sessions = {item["native_id"]: item for item in api.items("/sessions", include_subagents=True)}
    assert source.kind == expected["kind"]
    assert sessions.keys() == {session["native_id"] for session in expected["sessions"]}
    for want in expected["sessions"]:
        figures = {API_NAMES.get(key, key): value for key, value in want.items() if key != "contains"}
        assert {key: sessions[want["native_id"]][key] for key in figures} == figures


def test_reading_changes_no_file_and_reading_again_changes_no_row(case, sample):
    store = sample(case)
    before = contents(store)
    source = import_store(store)
    first = snapshot(source)

    for path in before:
        path.touch()
    sync_source(source)

    assert snapshot(source) == first
    assert contents(store) == before


def test_the_store_is_found_from_its_parent_and_its_inner_folders(case, sample):
    store = sample(case)
    [found] = find_stores(store)

    inner = {path.parent for path in session_files(found.root, found.kind)}
    inner = {
        folder
        for folder in inner
        if any(folder.is_relative_to(found.root / name) for name in FORMATS[found.kind].folders)
    }
    for folder in {store.parent, *(found.root / name for name in FORMATS[found.kind].folders), *sorted(inner)[:1]}:
        assert not folder.exists() or find_stores(folder) == [found], folder


def test_lines_as_windows_saves_them_give_the_same_result(case, clean, tmp_path):
    store = shutil.copytree(sample_path(case) / "store", tmp_path / "Zoë's stores" / "copy 2")
    for path in store.rglob("*.jsonl"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))

    assert snapshot(import_store(store)) == clean


@pytest.mark.parametrize("order", ["any order", "by name"])
def test_any_sequence_of_appends_and_syncs_equals_one_import(case, order, clean, tmp_path, monkeypatch):
    monkeypatch.setattr(resuming, "MIN_STEPS", 0)
    rng = random.Random(ROUNDS)
    kind = case.partition("/")[0]
    store = shutil.copytree(sample_path(case) / "store", tmp_path / "growing")
    source = add_source(Store(kind, store))
    unwritten = {path: path.read_bytes() for path in session_files(store, kind)}
    times = {path: path.stat().st_mtime_ns for path in unwritten}
    at_a_time = max(4, len(unwritten) // 3)
    for path in unwritten:
        path.unlink()

    while unwritten:
        paths = sorted(unwritten)
        if order == "any order":
            rng.shuffle(paths)
        for path in paths[:at_a_time]:
            rest = unwritten.pop(path)
            cut = rng.randint(0, len(rest) * 3 // 2 + 1)
            append(path, rest[:cut])
            os.utime(path, ns=(times[path], times[path]))  # Only its time may tell a copy from its original.
            if rest[cut:]:
                unwritten[path] = rest[cut:]
        sync_source(source)

    assert snapshot(source) == clean
