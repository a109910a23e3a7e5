"""However an agent changes its files between two syncs, nothing is lost or doubled."""

import shutil

import pytest

from apps.stores.reading import resuming
from tests.formats.writers import with_text_files, with_writers


@pytest.fixture(autouse=True)
def _resume_the_shortest_session(monkeypatch):
    monkeypatch.setattr(resuming, "MIN_STEPS", 0)


@with_text_files
def test_a_half_written_record_keeps_what_was_read_and_arrives_when_it_is_whole(folder):
    folder.write("a", ["first"])
    session = folder.sync().session("a")
    path = folder.write("a", ["first", "second"])
    whole = path.read_bytes()

    path.write_bytes(whole[: whole.index(b"second") - 8])
    assert folder.sync().prompts("a", gone=False) == ["first"]
    assert not folder.session("a").archived
    if path.suffix == ".jsonl":
        assert folder.problems() == []

    path.write_bytes(whole)
    assert folder.sync().prompts("a") == ["first", "second"]
    assert (folder.source.sessions.get(), folder.problems()) == (session, [])


@pytest.mark.parametrize("replacing", [False, True])
def test_a_rewrite_of_the_same_size_is_noticed_and_the_old_text_is_kept(folder, replacing):
    folder.write("a", ["first", "wrong"])
    folder.sync().write("a", ["first", "right"], replacing=replacing)

    session = folder.sync().session("a")

    assert [step.summary for step in session.steps.filter(gone=False, kind="prompt")] == ["first", "right"]
    assert (session.prompts, folder.problems()) == (2, [])
    assert folder.prompts("a").count("wrong") == 1


@with_writers(lambda writer: not writer.keeps_deleted_files)
def test_steps_cut_from_the_end_stay_readable_and_are_not_counted(folder):
    folder.write("a", ["first", "second"])
    folder.sync().write("a", ["first"])

    assert folder.sync().session("a").prompts == 1
    assert folder.prompts("a").count("second") == 1


@with_text_files
def test_a_file_that_is_emptied_and_written_again_is_the_same_session(folder):
    path = folder.write("a", ["first", "second"])
    session = folder.sync().session("a")

    path.write_bytes(b"")
    assert folder.sync().prompts("a") == ["first", "second"]

    folder.write("a", ["first", "second"])
    assert folder.sync().prompts("a", gone=False) == ["first", "second"]
    assert (folder.source.sessions.get(archived=False), folder.problems()) == (session, [])


@with_writers(lambda writer: writer.move)
def test_a_renamed_session_is_the_same_session(folder, writer):
    folder.write("a", ["first", "second"])
    session = folder.sync().session("a")
    keys = [step.key for step in session.steps]
    old, new = (folder.root / path for path in writer.move)
    new.parent.mkdir(exist_ok=True)

    old.rename(new)

    assert folder.sync().source.sessions.get(archived=False) == session
    assert [(step.key, step.gone) for step in session.steps] == [(key, False) for key in keys]


@with_writers(lambda writer: not writer.keeps_deleted_files)
def test_an_id_that_is_used_again_loses_nothing_of_its_first_use(folder):
    folder.write("other", ["keeps the store alive"])
    folder.write("a", ["first", "second"])
    folder.sync()
    folder.delete("a")
    assert folder.sync().session("a").archived

    folder.write("a", ["afresh"])

    assert sorted(folder.sync().prompts("a")) == ["afresh", "first", "second"]
    assert (folder.session("a").prompts, folder.session("a").archived) == (1, False)


@with_writers(lambda writer: writer.has_titles)
def test_a_late_title_arrives(folder):
    folder.write("a", ["first"])
    folder.sync().write("a", ["first"], title="Named later")

    assert folder.sync().source.sessions.get().title == "Named later"


@with_writers(lambda writer: writer.has_tokens and not writer.tokens_are_final)
def test_usage_that_grows_counts_once(folder):
    folder.write("a", ["first"], tokens=5)
    folder.sync().write("a", ["first"], tokens=50)

    assert folder.sync().source.sessions.get().output_tokens == 50


@with_writers(lambda writer: writer.child_id)
def test_a_parent_that_arrives_after_its_child_is_linked(folder, writer):
    folder.write(writer.child_id, ["look around"], parent="a")
    folder.sync().write("a", ["first"])

    assert folder.sync().session(writer.child_id).parent == folder.session("a")


def test_a_root_that_goes_away_and_returns_as_a_copy_changes_nothing(folder, tmp_path):
    folder.write("a", ["first"])
    session = folder.sync().session("a")

    folder.root.rename(tmp_path / "away")
    assert folder.sync().source.offline_reason == "No such file or directory."
    assert not folder.session("a").archived

    shutil.copytree(tmp_path / "away", folder.root)
    assert folder.sync().source.offline_reason == ""
    assert (folder.source.sessions.get(archived=False), folder.prompts("a")) == (session, ["first"])
