"""Whatever the bytes in a store, the outcome is sessions and proper problems, and every page still opens."""

import itertools
import json
import random

import pytest

from apps.configfiles.draft import Draft
from apps.configfiles.reading import read_configs
from apps.configs.models import Entry
from apps.stores.discovery import Store, find_stores
from apps.stores.format import Unit
from apps.stores.records import Reading
from apps.stores.registry import FORMATS
from apps.sync.adding import add_source
from apps.sync.run import sync_source
from apps.sync.units import prepare_reading
from tests.faults.looking import assert_only_proper_problems, look_around, open_all
from tests.faults.mutating import LONG, ROUNDS, damage, damaged_bytes, with_odd_values
from tests.formats.contract import Rows, Talk
from tests.formats.folder import write_files
from tests.formats.writers import with_configs, with_text_files, with_writers
from tests.support import growing
from tests.support.readers import read_store
from tests.support.samples import CASES
from tests.support.stores import append


@pytest.mark.parametrize("case", CASES)
def test_a_damaged_store_syncs_and_shows(case, sample, signed_in):
    root, rng = sample(case), random.Random(case)
    [store] = find_stores(root)
    source = add_source(store)
    originals = {path: path.read_bytes() for path in sorted(root.rglob("*")) if path.is_file()}

    for _ in range(ROUNDS):
        for path, data in originals.items():
            path.write_bytes(damage(data, rng) if rng.random() < 0.8 else data)
        find_stores(root)
        look_around(signed_in, sync_source(source).source, rng)


@with_configs
def test_damaged_configs_give_entries_or_problems(writer, tmp_path, signed_in):
    rng = random.Random(writer.kind)
    source = add_source(Store(writer.kind, tmp_path), writable=True)
    readable = itertools.count()
    for _ in range(40 * ROUNDS):
        for path, text in writer.configs.items():
            (tmp_path / path).unlink(missing_ok=True)
            append(tmp_path / path, damage(text.encode(), rng))
        inventory = read_configs(Draft(FORMATS[writer.kind].configs, tmp_path))
        assert all(problem.path and problem.cause for problem in inventory.problems)
        if inventory.entries and next(readable) % 5 == 0:
            sync_source(source)
            open_all(signed_in, [entry.get_absolute_url() for entry in Entry.objects.order_by("-pk")[:1]])
    open_all(signed_in, ["/configs/", "/sources/"])
    assert Entry.objects.exists()


@pytest.mark.parametrize("case", CASES)
def test_values_of_the_wrong_type_give_steps_or_problems(case, sample):
    root = sample(case)
    kind = case.partition("/")[0]
    rng = random.Random(case)
    originals = {path: path.read_bytes() for path in sorted(root.rglob("*")) if path.is_file()}
    read = 0

    for _ in range(10 * ROUNDS):
        for path, data in originals.items():
            path.write_bytes(with_odd_values(data, rng))
        sessions, problems = read_store(kind, root)
        read += len(prepare_reading(kind, Unit("", ()), Reading(list(sessions.values()), problems)).sessions)

        for session in sessions.values():
            assert len({step.key for step in session.steps}) == len(session.steps)
            assert all(step.origins for step in session.steps)

    assert read >= 5


def is_a_database(writer):
    return all(isinstance(content, Rows) for content in writer.files(Talk("a", ["first"])).values())


@with_writers(is_a_database)
def test_a_damaged_database_syncs_and_shows(folder, writer, signed_in):
    rng = random.Random(1)

    def spoiled(value):
        is_json = isinstance(value, str) and value.startswith("{")
        return damage(value.encode(), rng) if is_json else value

    files = writer.files(Talk("a", growing.prompts(30 * ROUNDS)))
    for path, content in files.items():
        rows = [tuple(map(spoiled, row)) for row in content.rows]
        write_files(folder.root, {path: Rows(content.schema, rows)})
    look_around(signed_in, folder.sync().source, rng)

    for path in files:
        whole = (folder.root / path).read_bytes()
        for _ in range(3 * ROUNDS):
            (folder.root / path).write_bytes(damaged_bytes(whole, rng))
            assert_only_proper_problems(folder.sync().source)
    assert folder.session("a").step_count > 30


@with_text_files
def test_awkward_ids_and_titles_are_stored(folder, writer, signed_in):
    for number, ending in enumerate([LONG, f"{LONG}2", "\0", "\ud800"]):
        name = f"name{number}"
        awkward = name + json.dumps(ending)[1:-1]
        for path, text in writer.files(Talk(name, ["first"], title=name, tokens=10**13)).items():
            append(folder.root / path, text.replace(name, awkward))

    assert_only_proper_problems(folder.sync().source)
    assert folder.source.sessions.filter(prompts=1).count() == 4
    open_all(signed_in, ["/", "/api/v1/sessions"])
