from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.db import connection, transaction

from apps.core.bulk import execute, select
from apps.search import index, vocabulary
from apps.search.compaction import compact
from apps.search.engines import engine
from apps.sync.run import sync_source
from tests.support.stores import import_store


def test_parts_of_an_appended_word_are_found_at_once(write, found, tmp_path):
    session = write("s").prompt("first").call("Bash", {"command": "make"}, None, call_id="c")
    source = import_store(tmp_path)
    assert found("zelleJack") == []
    session.result("c", "flushGazelleJackpot")
    sync_source(source)
    assert found("zelleJack") == found("make") == ["s"]
    assert index.check() == []


def test_parts_of_words_are_found_after_an_import_that_was_cut_short(write, found, tmp_path, monkeypatch):
    source = import_store(write("old").prompt("flushOldJackpot").path.parents[2])
    monkeypatch.setattr("apps.sync.run.BATCH_WEIGHT", 1)
    for name in "abc":
        write(name).prompt(f"flush{name}Jackpot")

    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sync_source(source, progress=interrupt)
    assert len(found("ackpo")) == 3
    assert index.check() == []

    sync_source(source)
    assert sorted(found("ackpo")) == ["a", "b", "c", "old"]
    assert any(" flushcjackpot " in row for (row,) in select("SELECT words FROM search_vocabulary"))
    assert index.check() == []


def test_an_upgrade_lists_the_words_that_an_interrupted_import_of_0_1_0_left_out(write, found, tmp_path):
    write("s").prompt("flushGazelleJackpot")
    import_store(tmp_path)
    if connection.vendor == "sqlite":  # It never left any out on PostgreSQL.
        execute("DELETE FROM search_vocabulary")
        execute("UPDATE search_generation SET token = 'behind'")

    migration = import_module("apps.search.migrations.0002_list_all_words")
    migration.list_all_words(None, SimpleNamespace(connection=connection, execute=execute))

    assert found("zelleJack") == ["s"]
    assert index.check() == []


def test_an_entry_whose_words_repeat_is_removed_whole(db):
    index.add([(1, b"echo echo echo"), (2, b"echo")])
    index.remove([(1, b"echo echo echo")])
    assert list(engine().word_counts()) == [("echo", 1)]


def test_a_secret_is_not_in_the_index(write, found, tmp_path):
    secret = "q7Zt2LmX9vRb4Kc8" + "Nw3Hy6Pd1Fs5Gj0AeUoI"
    write("s").prompt(f"use ghp_{secret} please")
    import_store(tmp_path)
    assert (found(secret), found("please")) == ([], ["s"])
    assert secret.lower() not in set(vocabulary.all_words())


def test_words_of_a_transaction_that_failed_are_listed_when_they_come_again(transactional_db):
    with transaction.atomic():
        index.add([(1, b"narwhal")])
        transaction.set_rollback(True)
    index.add([(1, b"narwhal")])
    index.add([(2, b"narwhal")])
    assert list(vocabulary.all_words()) == ["narwhal"]

    execute("DELETE FROM search_vocabulary")  # As another process's purge would.
    execute("UPDATE search_generation SET token = 'another'")
    index.add([(3, b"narwhal")])
    assert vocabulary.containing("rwha", 10) == ["narwhal"]


def test_words_of_a_failed_transaction_are_not_remembered_by_reading_the_list_during_it(transactional_db):
    with transaction.atomic():
        index.add([(1, b"narwhal")])
        with transaction.atomic():
            index.rebuild()
            transaction.set_rollback(True)
        index.add([(2, b"walrus")])
        transaction.set_rollback(True)
    index.add([(1, b"narwhal")])
    assert vocabulary.containing("rwha", 10) == ["narwhal"]


def test_removed_words_leave_the_disk(transactional_db):
    index.add([(1, b"keptword"), (2, b"doomedword")])
    index.remove([(2, b"doomedword")])
    compact(rewrite_files=True)
    assert list(vocabulary.all_words()) == ["keptword"]
    assert list(engine().word_counts()) == [("keptword", 1)]
    if connection.vendor == "sqlite":
        execute("VACUUM")
        execute("PRAGMA wal_checkpoint(TRUNCATE)")
        stored = Path(connection.settings_dict["NAME"]).read_bytes()
        assert b"keptword" in stored
        assert b"oomedword" not in stored


@pytest.mark.parametrize(
    "damage", [index.clear, lambda: index.add([(99, b"stray")]), lambda: execute("DELETE FROM search_vocabulary")]
)
def test_check_notices_damage_and_rebuild_repairs_it(write, found, tmp_path, damage):
    write("s").prompt("narwhal").line("custom-title", customTitle="Quota")
    import_store(tmp_path)
    damage()
    assert len(index.check()) == 1
    assert index.rebuild() == 2
    assert index.check() == []
    assert found("rwha") == found("quota") == ["s"]
