"""An item past a limit is refused alone and by name, without being held in memory."""

import json
import os

import pytest
import zstandard

from apps.lib.hashing import digest
from apps.stores.reading import files, jsonl
from apps.sync import reading
from tests.faults.looking import open_all, overview_addresses, session_addresses
from tests.faults.memory import MB, memory_cap
from tests.faults.mutating import nested
from tests.formats.claude_code.writer import Transcript
from tests.formats.contract import json_lines
from tests.formats.folder import Folder
from tests.formats.writers import writer_of
from tests.support.stores import append, import_store


def test_a_file_that_decompresses_past_the_limit_is_refused(db, tmp_path, monkeypatch):
    folder = Folder(writer_of("codex"), tmp_path)
    monkeypatch.setattr(files, "MAX_DECOMPRESSED_BYTES", 80 * MB)
    folder.write("good", ["fine"])
    path = folder.write("bomb", ["first"])
    path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(bytes(MB)) * 5000)
    path.unlink()

    with memory_cap(40 * MB):
        [problem] = folder.sync().problems()

    assert "when decompressed" in problem
    assert (folder.prompts("good"), folder.prompts("bomb")) == (["fine"], [])


@pytest.mark.parametrize("text", ["[" * 500, '\\"[{' * 500, '"[\\' * 500, "\\\\"], ids=len)
def test_brackets_in_text_are_not_nesting(text):
    record = {"before": text, "deep": nested(199), "after": [text, "]" * 500]}

    assert jsonl.decode_object(json.dumps(record).encode()) == record
    with pytest.raises(jsonl.Damaged, match="nested more than 200 deep"):
        jsonl.decode_object(json.dumps(record | {"deep": nested(200)}).encode())


def test_the_deepest_record_passes_through_workers_pages_and_the_api(store, signed_in, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(reading, "MIN_UNITS_FOR_WORKERS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    transcript = Transcript(store).prompt("Go").call("Bash", {"command": nested(195)}, json.dumps(nested(900)))
    transcript.line("system", subtype="compact_boundary", compactMetadata={"trigger": nested(198)})
    source = import_store(store)
    thread = Folder(writer_of("tinyagents"), tmp_path / "threads")
    checkpoint = {"thread_id": "t", "next_nodes": [], "interrupts": nested(199), "metadata": nested(199)}
    states = ({"checkpoint_id": f"c{depth}", "state": {"deep": nested(depth)}} for depth in (197, 198))
    append(thread.root / "t.jsonl", json_lines(*(checkpoint | state for state in states)))

    assert (source.problems.count(), thread.sync().problems(), caplog.text) == (0, [], "")
    for session in (source.sessions.get(), thread.session("t")):
        open_all(signed_in, session_addresses(session, steps=5))
    open_all(signed_in, overview_addresses())


def test_an_output_of_50_mb_is_searchable_to_its_end_and_left_off_the_page(store, api, signed_in):
    output = "".join(f"line {number:05} of the build log\n" for number in range(20_000)) * 94 + "needle_at_the_end\n"
    Transcript(store).prompt("Build").call("Bash", {"command": "make"}, output, call_id="build")
    with memory_cap(8 * len(output)):
        session = import_store(store).sessions.get()

    assert len(output) > 50 * MB
    assert [item["session_id"] for item in api.items("/search", q="needle_at_the_end")] == [session.pk]
    assert len(signed_in.get(f"/sessions/{session.pk}/?step=build").content) < 200_000
    assert "needle_at_the_end" in signed_in.get(f"/sessions/{session.pk}/step/body/?step=build").text
    assert digest(api.call("GET", f"/sessions/{session.pk}/steps/build/output").getvalue()) == digest(output.encode())
