"""In every format, a session that grows between syncs ends as a fresh import of it would."""

from dataclasses import replace

import pytest

from apps.sources.archive import archived_bytes
from apps.stores.registry import FORMATS
from apps.sync.named_files import sync_files
from apps.sync.run import sync_source
from tests.formats.contract import Shape
from tests.formats.long_session import TURNS, LongSession
from tests.formats.writers import with_shapes, with_writers
from tests.support import growing


@pytest.fixture
def long(db, writer, tmp_path):
    return LongSession(writer, tmp_path / "store")


def test_one_more_turn_writes_only_its_own_steps(long):
    for _ in range(3):
        long.grow()
        session = long.sync()

        assert session.steps.filter(revision=session.revision).exclude(kind="notice").count() == 3

    span = session.steps.filter(kind="prompt").last().raw_spans[0]
    assert long.prompts[-1].encode() in archived_bytes(span.file_id, span.offset, span.length)
    long.assert_equals_a_fresh_import()


def test_the_last_prompt_can_be_reworded_and_so_can_an_early_one_together_with_an_append(long):
    long.grow()
    long.sync()

    long.reword(f"order{TURNS}x", "another order")
    long.sync()
    assert long.folder.prompts("long", gone=False) == long.prompts

    long.grow()
    long.reword("order2x", "ledgerx")
    assert long.sync().prompts == TURNS + 2
    assert long.folder.prompts("long", gone=False) == long.prompts
    long.assert_equals_a_fresh_import(but_for_gone=True)


@with_writers(lambda writer: not writer.keeps_deleted_files)
def test_a_session_that_is_cut_back_can_grow_again(long):
    long.grow()
    long.sync()

    del long.prompts[5:]
    long.save()
    assert long.sync().prompts == 5

    long.grow()
    assert long.sync().prompts == 6
    long.assert_equals_a_fresh_import(but_for_gone=True)


@with_writers(lambda writer: writer.named_by_events)
def test_files_that_an_event_names_are_imported_without_a_listing(long, writer, monkeypatch):
    paths = long.grow()

    with monkeypatch.context() as patch:
        patch.setitem(FORMATS, writer.kind, replace(FORMATS[writer.kind], list_files=None))
        assert sync_files(long.source, {*paths, f"{min(paths)}.tmp.1"}).keys() == paths

    assert long.source.sessions.get().prompts == TURNS + 1
    assert sync_source(long.source).files_read == 0
    long.assert_equals_a_fresh_import()


@with_shapes(Shape.DOCUMENT)
def test_a_document_that_was_caught_half_written_is_whole_after_the_next_turn(long):
    path = long.save()
    path.write_text(path.read_text()[:500])
    long.sync()
    assert long.source.problems.exists()

    long.grow()
    long.sync()

    long.assert_equals_a_fresh_import()


@with_shapes(Shape.FILE_PER_STEP)
def test_the_problem_of_an_early_file_outlasts_appends_and_closes_when_it_is_fixed(long, writer):
    path = next(path for path in sorted(long.root.rglob("*")) if path.is_file() and "order1x" in path.read_text())
    whole = path.read_text()
    path.write_text("")
    long.sync()
    problem = long.source.problems.get()

    growing.grow(long.root, growing.changes(writer.files, [TURNS]))
    long.sync()
    assert long.source.problems.get() == problem

    path.write_text(whole)
    assert long.sync().prompts == TURNS + 1
    assert not long.source.problems.exists()
