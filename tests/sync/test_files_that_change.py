import dataclasses
import os
import shutil

import pytest

from apps.sources.archive import archived_bytes
from apps.sources.models import RawFile
from apps.stores.formats import claude_code
from apps.stores.reading import resuming
from apps.stores.registry import FORMATS
from apps.sync import reading
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import append, import_store, snapshot

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _resume_however_short(monkeypatch):
    monkeypatch.setattr(resuming, "MIN_STEPS", 0)


def texts(session):
    return [(step.body.content.text, step.gone) for step in session.steps]


def raw_record(step):
    span = step.raw_spans[0]
    return archived_bytes(span.file_id, span.offset, span.length)


def assert_equals_a_fresh_import(source, tmp_path):
    fresh = import_store(shutil.copytree(source.root, tmp_path / "fresh"))
    assert snapshot(source) == snapshot(fresh)


def long_transcript(store, turns=12):
    transcript = Transcript(store)
    for turn in range(turns):
        transcript.prompt(f"Turn {turn}").call("Bash", {"command": f"make {turn}"}).reply(f"Done {turn}")
    return transcript


def test_an_append_reads_only_the_tail_and_writes_only_the_new_step(store, tmp_path, monkeypatch):
    transcript = long_transcript(store)
    source = import_store(store)
    readings = []
    read_unit = reading.read_unit
    monkeypatch.setattr(reading, "read_unit", lambda *args: readings.append(read_unit(*args)) or readings[-1])

    transcript.prompt("One more")
    sync_source(source)

    session = source.sessions.get()
    assert [len(prepared.sessions[0].steps) for prepared in readings] == [5]
    assert [step.summary for step in session.steps.filter(revision=session.revision)] == ["One more"]
    assert b"One more" in raw_record(session.steps.last())
    assert_equals_a_fresh_import(source, tmp_path)


@pytest.mark.parametrize("late", ["result", "usage", "repeated line"])
def test_a_line_that_reaches_far_back_gives_the_same_as_a_fresh_import(store, tmp_path, late):
    transcript = Transcript(store).prompt("Start").call("Bash", {}, None, call_id="slow", message_id="first")
    for turn in range(10):
        transcript.prompt(f"Turn {turn}").reply("Done")
    source = import_store(store)

    if late == "result":
        transcript.result("slow", "finally")
    elif late == "usage":
        transcript.reply("More", message_id="first", usage={"input_tokens": 10, "output_tokens": 900})
    else:
        append(transcript.path, transcript.path.read_bytes().splitlines(keepends=True)[0])
    sync_source(source)

    assert_equals_a_fresh_import(source, tmp_path)


def test_a_half_written_line_waits_and_is_imported_when_it_is_finished(store):
    transcript = Transcript(store).prompt("First").prompt("Grüße")
    whole = transcript.path.read_bytes()
    transcript.path.write_bytes(whole[:-12])
    source = import_store(store)
    assert (source.problems.open().count(), source.problems.waiting().count()) == (0, 1)

    append(transcript.path, whole[-12:])
    sync_source(source)

    assert source.sessions.get().prompts == 2
    assert not source.problems.exists()


def test_a_damaged_line_is_named_and_closes_when_it_is_fixed(store, api):
    transcript = Transcript(store).prompt("First")
    append(transcript.path, "{not json\n")
    transcript.prompt("Second")
    source = import_store(store)
    [problem] = api.items("/problems")
    assert (
        problem["message"] == "projects/-home-dev-shop/s1.jsonl line 2: not valid JSON. The other lines were imported."
    )

    transcript.path.write_text(transcript.path.read_text().replace("{not json\n", ""))
    sync_source(source)

    assert api.items("/problems") == []
    assert texts(source.sessions.get()) == [("First", False), ("Second", False)]


def test_a_rewrite_in_place_updates_the_step_and_keeps_its_key(store, tmp_path):
    transcript = long_transcript(store)
    source = import_store(store)
    keys = [step.key for step in source.sessions.get().steps]

    transcript.path.write_text(transcript.path.read_text().replace("Turn 0", "Turn X"))
    transcript.prompt("And more")
    sync_source(source)

    assert [step.key for step in source.sessions.get().steps][:-1] == keys
    assert RawFile.objects.count() == 1
    assert_equals_a_fresh_import(source, tmp_path)


def test_steps_cut_from_a_file_stay_in_place_marked_gone_with_their_raw_records(store):
    transcript = Transcript(store).prompt("One").prompt("Two").prompt("Three").prompt("Four")
    source = import_store(store)
    lines = transcript.path.read_bytes().splitlines(keepends=True)

    transcript.path.write_bytes(lines[0] + lines[2])
    transcript.prompt("Five")
    sync_source(source)

    session = source.sessions.get()
    assert texts(session) == [("One", False), ("Two", True), ("Three", False), ("Four", True), ("Five", False)]
    assert session.prompts == 3
    assert all(step.body.content.text.encode() in raw_record(step) for step in session.steps)

    transcript.path.write_bytes(b"".join(lines))
    sync_source(source)
    assert [gone for text, gone in texts(session) if text != "Five"] == [False] * 4


def test_a_second_cut_keeps_its_steps_as_the_first_did(store):
    transcript = Transcript(store).prompt("One").prompt("Two").prompt("Three")
    source = import_store(store)
    lines = transcript.path.read_bytes().splitlines(keepends=True)

    for kept in (2, 1):
        transcript.path.write_bytes(b"".join(lines[:kept]))
        sync_source(source)

    session = source.sessions.get()
    assert texts(session) == [("One", False), ("Two", True), ("Three", True)]
    assert all(step.body.content.text.encode() in raw_record(step) for step in session.steps)


def test_a_moved_file_stays_the_same_session(store):
    transcript = Transcript(store).prompt("Hello")
    source = import_store(store)
    before = source.sessions.get()

    transcript.path.parent.rename(transcript.path.parent.with_name("-home-dev-renamed"))
    sync_source(source)

    after = source.sessions.get()
    assert (after.pk, after.archived, after.path) == (before.pk, False, "projects/-home-dev-renamed/s1.jsonl")
    assert texts(after) == [("Hello", False)]
    assert RawFile.objects.count() == 1


def test_a_session_whose_file_vanishes_is_archived_until_it_returns(store):
    transcript = Transcript(store).prompt("Hello").reply("Hi")
    source = import_store(store)
    data = transcript.path.read_bytes()

    transcript.path.unlink()
    sync_source(source)
    session = source.sessions.get()
    assert (session.archived, session.output_tokens, texts(session)) == (True, 5, [("Hello", False), ("Hi", False)])

    transcript.path.write_bytes(data)
    sync_source(source)
    assert source.sessions.values_list("pk", "archived").get() == (session.pk, False)


def test_a_new_parser_rereads_vanished_files_from_the_archive(store, monkeypatch):
    transcript = Transcript(store).prompt("Hello").reply("Hi")
    source = import_store(store)
    before = source.sessions.get()
    keys = [step.key for step in before.steps]
    transcript.path.unlink()
    sync_source(source)

    def read_louder(unit, files):
        result = claude_code.FORMAT.read(unit, files)
        for step in result.sessions[0].steps:
            step.text = step.text.upper()
        return result

    monkeypatch.setitem(FORMATS, "claude-code", dataclasses.replace(claude_code.FORMAT, version=99, read=read_louder))
    sync_source(source)

    after = source.sessions.get()
    assert (after.pk, after.archived, [step.key for step in after.steps]) == (before.pk, True, keys)
    assert texts(after) == [("HELLO", False), ("HI", False)]


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_a_root_that_goes_away_is_offline_and_archives_nothing(store, tmp_path, leaves_mount_point):
    transcript = Transcript(store).prompt("Hello")
    source = import_store(store)

    away = store.rename(tmp_path / "away")
    if leaves_mount_point:
        store.mkdir()
    assert sync_source(source).source.offline_reason
    assert not source.sessions.get().archived

    away.replace(store)
    transcript.prompt("Back again")
    assert sync_source(source).source.offline_reason == ""
    assert source.sessions.get().prompts == 2


def test_a_file_that_is_all_damage_keeps_the_last_good_rows(store):
    transcript = Transcript(store).prompt("Hello")
    source = import_store(store)

    transcript.path.write_bytes(b"\0" * 50 + b"\n")
    sync_source(source)

    session = source.sessions.get()
    assert (session.archived, texts(session), source.problems.count()) == (False, [("Hello", False)], 1)
    assert b"Hello" in raw_record(session.steps.get())


def test_a_fifo_a_loop_and_a_link_out_of_the_store_are_left_out(store, tmp_path):
    folder = Transcript(store).prompt("Hello").path.parent
    outside = Transcript(tmp_path / "outside", "secret").prompt("Not yours").path
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "out.jsonl").symlink_to(outside)
    (folder / "loop").symlink_to(folder)

    source = import_store(store)

    assert [session.native_id for session in source.sessions.all()] == ["s1"]
    assert sorted(source.problems.values_list("cause", flat=True)) == [
        "it is a link that leads out of the store",
        "it is not a plain file",
    ]
