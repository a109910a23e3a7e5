"""In every format, one more turn costs only its own reading, and the result is that of a fresh import."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from apps.ingest import raw
from apps.purge.removal import purge_session
from apps.sources.archive import archived_bytes
from apps.stores.discovery import Store
from apps.stores.reading import files
from apps.stores.registry import FORMATS
from apps.sync import reading, tracking
from apps.sync.adding import add_source
from apps.sync.models import TrackedUnit
from apps.sync.named_files import sync_files
from apps.sync.run import sync_source
from apps.usage.ledger import request_facts
from tests.support import growing
from tests.support.stores import snapshot

pytestmark = pytest.mark.django_db
every_format = pytest.mark.parametrize("kind", growing.WRITERS)

TURNS = 25
WHOLE_DOCUMENTS = ("arc-llama", "atif", "opencode")
NAMED_BY_EVENTS = ("arc-llama", "claude-code", "codex", "crabtalk", "tinyagents", "tinycortex", "vtcode")


class Growing:
    def __init__(self, kind, root):
        self.kind, self.root, self.turns, self.readings = kind, root, 0, []
        self.grow(TURNS)
        self.source = sync_source(add_source(Store(kind, root))).source

    def grow(self, turns=1):
        """Returns the full paths that were written."""
        written = list(growing.WRITERS[self.kind](range(self.turns, self.turns + turns)))
        growing.grow(self.root, written)
        self.turns += turns
        return {str(self.root / path) for path, _ in written}

    def sync(self):
        sync_source(self.source)
        return self.source.sessions.get(replaced=False)

    def assert_resumed_if_it_can(self):
        assert not FORMATS[self.kind].resumes or self.readings[-1].resumed

    def reword(self, old, new):
        if self.kind == "opencode":
            with closing(sqlite3.connect(self.root / "opencode.db")) as database, database:
                database.execute("UPDATE part SET data = replace(data, ?, ?), time_updated = 1", (old, new))
            return
        for path in self.root.rglob("*"):
            if path.is_file() and old in (text := path.read_text()):
                path.write_text(text.replace(old, new))

    def assert_equals_a_fresh_import(self, *, but_for_gone=False):
        """The copy is imported in the same place, because a VT Code session's folder is its store's."""
        aside = self.root.rename(self.root.with_name("aside"))
        ours = self._seen(self.source, but_for_gone)
        self.source.path = str(aside)
        self.source.save(update_fields=["path"])
        shutil.copytree(aside, self.root)
        fresh = sync_source(add_source(Store(self.kind, self.root))).source
        assert ours == self._seen(fresh, but_for_gone)

    def _seen(self, source, but_for_gone):
        session = source.sessions.get(replaced=False)
        if but_for_gone:
            return [(step.key, step.body.content, step.body.output) for step in session.steps.filter(gone=False)]
        states = [each.state for each in session.checkpoints.order_by("position")]
        return snapshot(source), [request[1:] for request in request_facts(session)], states


@pytest.fixture
def store(kind, tmp_path, monkeypatch):
    store, read_unit = Growing(kind, tmp_path / "store"), reading.read_unit

    def noting(*arguments):
        store.readings.append(read_unit(*arguments))
        return store.readings[-1]

    monkeypatch.setattr(reading, "read_unit", noting)
    return store


@pytest.fixture
def parsed(monkeypatch):
    """The size of each block that a reader was given."""
    sizes, blocks = [], files.Files.blocks

    def counting(*arguments, **named):
        for block in blocks(*arguments, **named):
            sizes.append(len(block))
            yield block

    monkeypatch.setattr(files.Files, "blocks", counting)
    return sizes


@every_format
def test_one_more_turn_reads_and_writes_only_the_end(store, parsed):
    for _ in range(3):
        store.grow()
        parsed.clear()
        session = store.sync()

        if FORMATS[store.kind].resumes:
            assert len(store.readings[-1].sessions[0].steps) <= 12
            assert store.readings[-1].resumed
        assert session.steps.filter(revision=session.revision).count() == 3

    stored_bytes = sum(path.stat().st_size for path in store.root.rglob("*") if path.is_file())
    if FORMATS[store.kind].resumes:
        assert store.kind in WHOLE_DOCUMENTS or sum(parsed) < stored_bytes / 5
        assert len(parsed) <= 15
    span = session.steps.filter(kind="prompt").last().raw_spans[0]
    assert b"order27x" in archived_bytes(span.file_id, span.offset, span.length)
    store.assert_equals_a_fresh_import()


@every_format
def test_an_early_record_that_changes_with_an_append_is_noticed(store):
    store.grow()
    store.sync()

    store.grow()
    store.reword("order3x", "ledgerx")
    session = store.sync()

    assert "ledgerx" in session.steps.filter(gone=False, kind="prompt")[3].summary
    store.assert_equals_a_fresh_import(but_for_gone=True)


@every_format
def test_the_last_record_can_be_rewritten_after_a_resume(store):
    store.grow()
    store.sync()

    store.reword("order25x", "another order")
    session = store.sync()

    assert session.prompts == TURNS + 1
    store.assert_equals_a_fresh_import(but_for_gone=True)


@pytest.mark.parametrize("kind", sorted(growing.WRITERS.keys() - {"vtcode"}))  # Its deleted snapshots still count.
def test_a_session_that_is_cut_back_after_a_resume_can_grow_again(store):
    store.grow()
    store.sync()

    shutil.rmtree(store.root)
    store.turns = 0
    store.grow(10)
    assert store.sync().prompts == 10

    store.grow()
    assert store.sync().prompts == 11
    store.assert_equals_a_fresh_import(but_for_gone=True)


@pytest.mark.parametrize("kind", ["vtcode"])
def test_a_snapshot_that_is_deleted_with_an_append_does_not_cost_a_whole_reading(store):
    store.grow()
    (store.root / ".vtcode/checkpoints/turn_1.json").unlink()

    assert store.sync().prompts == TURNS + 1
    store.assert_resumed_if_it_can()


@pytest.mark.parametrize("kind", ["vtcode"])
def test_the_newest_checkpoint_keeps_its_steps_when_another_session_overwrites_it(store):
    (log, events), (checkpoint, text) = growing.vtcode(range(TURNS, TURNS + 1))
    unfinished = "".join(events.splitlines(keepends=True)[:3])
    growing.grow(store.root, [(log, unfinished), (checkpoint, text)])
    keys = set(store.sync().steps.values_list("key", flat=True))

    growing.grow(store.root, [(checkpoint, text.replace('"long"', '"other"'))])
    sync_source(store.source)

    assert set(store.source.sessions.get(native_id="long").steps.values_list("key", flat=True)) == keys


@pytest.mark.parametrize("kind", ["vtcode"])
def test_a_session_archive_that_is_rewritten_does_not_cost_a_whole_reading(store, tmp_path, monkeypatch):
    monkeypatch.setenv("VT_SESSION_DIR", str(tmp_path / "archive"))
    for _ in range(3):
        store.grow()
        context = json.loads((store.root / f".vtcode/checkpoints/turn_{store.turns}.json").read_text())["conversation"]
        typed = {"role": "User", "content": growing.prompt(store.turns)}
        metadata = {"workspace_path": str(store.root), "model": "small"}
        archive = {"metadata": metadata, "ended_at": growing.iso(store.turns), "messages": [*context, typed]}
        growing.grow(tmp_path, [("archive/long.json", json.dumps(archive))])
        assert store.sync().prompts == store.turns + 1

    store.assert_resumed_if_it_can()
    store.assert_equals_a_fresh_import()


@pytest.mark.parametrize("kind", ["arc-llama", "atif"])
def test_a_document_that_was_caught_half_written_still_resumes(store):
    [path] = store.root.rglob("*.json")
    path.write_text(path.read_text()[:500])
    store.sync()
    assert store.source.problems.exists()

    store.grow()
    store.sync()

    store.assert_resumed_if_it_can()
    store.assert_equals_a_fresh_import()


@pytest.mark.parametrize("kind", ["crabtalk", "tinycortex"])
def test_the_problem_of_an_early_file_outlasts_appends_and_closes_when_it_is_fixed(store):
    path = next(path for path in sorted(store.root.rglob("*")) if path.is_file() and "order1x" in path.read_text())
    whole = path.read_text()
    path.write_text("")
    store.sync()
    problem = store.source.problems.get()

    store.grow()
    store.sync()
    store.assert_resumed_if_it_can()
    assert store.source.problems.get() == problem

    path.write_text(whole)
    assert store.sync().prompts == TURNS + 1
    assert not store.source.problems.exists()


@pytest.mark.parametrize("kind", ["tinyagents"])
def test_a_reply_that_was_cut_off_and_returns_in_a_later_checkpoint_counts_once(store):
    path = store.root / "long.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    store.sync()

    store.grow()

    assert store.sync().output_tokens == (TURNS + 1) * 2 * 9


@pytest.mark.parametrize("kind", ["tinyagents"])
def test_a_running_total_counts_once_as_it_grows(store):
    path = store.root / "long.jsonl"
    lines = [json.loads(line.replace('"usage"', '"other"')) for line in path.read_text().splitlines()]
    for number, line in enumerate(lines, 1):
        line["state"]["spent"] = {"calls": number, "usage": {"output_tokens": number}}
    store.root, store.readings = store.root.with_name("totals"), []
    growing.grow(store.root, [("long.jsonl", growing.lines(lines[:-1]))])
    store.source = sync_source(add_source(Store("tinyagents", store.root))).source

    growing.grow(store.root, [("long.jsonl", growing.lines(lines[-1:]))])

    assert store.sync().output_tokens == len(lines)
    store.assert_resumed_if_it_can()


@pytest.mark.parametrize("kind", ["gemini-cli"])
def test_a_gemini_chat_that_is_one_document_resumes_too(store):
    [log] = store.root.rglob("*.jsonl")
    header, *lines = map(json.loads, log.read_text().splitlines())
    messages = list({line["id"]: line for line in lines if "id" in line}.values())
    store.root = store.root.with_name("documents")
    growing.grow(store.root, [("tmp/shop/chats/session-a.json", json.dumps(header | {"messages": messages[:-3]}))])
    store.source = sync_source(add_source(Store("gemini-cli", store.root))).source

    growing.grow(store.root, [("tmp/shop/chats/session-a.json", json.dumps(header | {"messages": messages}))])

    assert store.sync().prompts == TURNS
    store.assert_resumed_if_it_can()
    store.assert_equals_a_fresh_import()


@pytest.mark.parametrize("kind", ["gemini-cli"])
def test_a_purged_session_that_grows_leaves_no_resume_point(store, admin):
    purge_session(store.sync(), by=admin)
    store.grow()
    sync_source(store.source)

    assert not store.source.sessions.exists()
    assert TrackedUnit.objects.get().resume is None


@pytest.mark.parametrize("kind", NAMED_BY_EVENTS)
def test_files_that_an_event_names_are_imported_without_a_listing(store, monkeypatch):
    paths = store.grow()

    with monkeypatch.context() as patch:
        patch.setitem(FORMATS, store.kind, replace(FORMATS[store.kind], list_files=None))
        assert sync_files(store.source, {*paths, f"{min(paths)}.tmp.1"}).keys() == paths

    assert store.source.sessions.get().prompts == TURNS + 1
    assert sync_source(store.source).files_read == 0
    store.assert_equals_a_fresh_import()


@pytest.mark.parametrize("kind", ["crabtalk"])
def test_an_event_does_not_mix_a_new_session_with_the_deleted_one_whose_id_it_has(store):
    shutil.rmtree(store.root / "sessions")
    (path, prompt), *_, meta = growing.crabtalk(range(1))
    growing.grow(store.root, [(path, prompt.replace("order0x", "a refund")), meta])

    assert sync_files(store.source, {str(store.root / path), str(store.root / meta[0])}) is None

    assert store.sync().prompts == 1
    assert not store.source.sessions.get(replaced=True).steps.filter(gone=True).exists()


@pytest.mark.parametrize("kind", ["tinycortex"])
@pytest.mark.parametrize("change", ["deleted", "a folder", "a link", "another session's", "damaged", "not a turn"])
def test_an_event_that_needs_a_listing_imports_nothing_by_itself(store, change, tmp_path):
    path = max(store.root.rglob("*.md"))
    text = path.read_text()
    path.unlink()
    if change == "a link":
        (tmp_path / "outside.md").write_text(text)
        path.symlink_to(tmp_path / "outside.md")
    elif change == "another session's":
        path.write_text(text.replace('"long"', '"other"'))
    elif change == "damaged":
        path.write_text("")
    path = {"a folder": path.parent, "not a turn": path.with_suffix(".txt")}.get(change, path)

    assert sync_files(store.source, {str(path)}) is None
    assert store.readings == []


@pytest.mark.parametrize("kind", ["claude-code"])
def test_a_very_large_file_is_taken_on_trust_only_until_the_next_whole_sync(store, monkeypatch):
    for module in (raw, tracking):
        monkeypatch.setattr(module, "TRUSTED_BYTES", 1000)
    monkeypatch.setattr(files, "CHUNK_BYTES", 1000)
    paths = store.grow()
    store.reword("order3x", "ledgerx")

    sync_files(store.source, paths)
    store.assert_resumed_if_it_can()
    assert store.source.sessions.get().prompts == TURNS + 1

    assert "ledgerx" in store.sync().steps.filter(kind="prompt")[3].summary
    store.assert_equals_a_fresh_import()


@pytest.mark.parametrize("kind", ["tinyagents"])
def test_a_very_large_file_that_is_read_whole_is_not_taken_on_trust(store, monkeypatch):
    monkeypatch.setattr(raw, "TRUSTED_BYTES", 1000)
    monkeypatch.setattr(files, "CHUNK_BYTES", 100)
    TrackedUnit.objects.update(resume=None)
    paths = store.grow()
    store.reword("order3x", "ledgerx")

    sync_files(store.source, paths)

    assert "order3x" in store.sync().steps.get(gone=True).summary


def test_the_formats_that_events_serve_are_those_tested():
    served = {kind for kind, write in growing.WRITERS.items() if FORMATS[kind].lists(next(write(range(1)))[0])}

    assert served == set(NAMED_BY_EVENTS)
