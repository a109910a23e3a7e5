import json
import shutil

import pytest

from apps.stores.discovery import Store, default_stores, find_stores
from apps.sync.run import sync_source
from apps.usage.models import Request
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import append, import_store

pytestmark = pytest.mark.django_db


def shown(session):
    return [(step.kind, step.body.content.text) for step in session.steps]


def trap(source, number):
    return source.sessions.get(native_id__startswith=f"c00000{number:02}")


def test_only_what_a_person_typed_is_a_prompt(sample):
    session = trap(import_store(sample("claude-code/traps")), 3)

    prompts = session.steps.filter(kind="prompt")
    assert [(step.body.content.text, step.steer, step.images.count()) for step in prompts] == [
        ("Rename the basket helper.", False, 0),
        ("Also keep the persimmon alias.", True, 0),
        ("", False, 1),
        ("<div> is rendered twice, why?", False, 0),
    ]
    assert ("compaction", "This session is being continued. Summary: the helper was renamed.") in shown(session)
    assert session.steps.filter(kind="notice", status="interrupted").count() == 1


def test_commands_are_shown_as_they_were_typed(store):
    command = "<command-message>x</command-message><command-args>src</command-args><command-name>/review</command-name>"
    Transcript(store).prompt(command).prompt("<bash-input>ls -l</bash-input>").prompt("<bash-stdout>a.py</bash-stdout>")

    session = import_store(store).sessions.get()

    assert shown(session) == [("command", "/review src"), ("command", "! ls -l"), ("context", "a.py")]
    assert (session.prompts, session.title) == (0, "/review src")


@pytest.mark.parametrize(("forms", "prompts"), [("q", 2), ("qa", 2), ("aq", 2), ("aa", 3), ("qaqa", 3)])
def test_a_message_typed_mid_turn_counts_once_however_it_is_recorded(store, forms, prompts):
    transcript = Transcript(store).prompt("Start")
    for form in forms:
        if form == "q":
            transcript.line("queue-operation", operation="remove", reason="absorbed_mid_turn", content="Also lint")
        else:
            queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Also lint"}
            transcript.line("attachment", attachment=queued)

    assert import_store(store).sessions.get().prompts == prompts


def test_one_hour_cache_writes_are_kept_apart(sample):
    session = trap(import_store(sample("claude-code/traps")), 1)

    assert sum(request.cache_write_1h_tokens for request in Request.objects.of(session.pk)) == 720


def test_advisors_and_compaction_requests_are_added_once(store):
    advisor = {"type": "advisor_message", "model": "advisor-1", "input_tokens": 700, "output_tokens": 70}
    usage = {"input_tokens": 1, "output_tokens": 2, "iterations": [{"type": "message", "input_tokens": 1}, advisor]}
    transcript = Transcript(store).prompt("Go")
    transcript.reply("One", message_id="m", usage=usage).reply("Two", message_id="m", usage=usage)
    side = transcript.path.with_suffix("") / "subagents/model-calls/calls.jsonl.record"
    for attachment in ({"sent": {"model": "small-1"}}, {"came": {"usage": {"input_tokens": 30, "output_tokens": 4}}}):
        append(side, json.dumps({"type": "attachment", "attachment": attachment}) + "\n")

    session = import_store(store).sessions.get()

    assert session.tokens == {"input": 731, "cache_read": 0, "cache_write": 0, "output": 76}
    assert session.model_names == ["advisor-1", "claude-sonnet-4-6", "small-1"]


def test_large_output_is_found_by_its_name_and_never_by_its_path(store, tmp_path):
    (tmp_path / "private.txt").write_text("not for Tracedesk")
    preview = "<persisted-output>\nOutput too large. Full output saved to: {}\n\nPreview</persisted-output>"
    transcript = Transcript(store).call("Bash", {}, preview.format(tmp_path / "private.txt"))
    transcript.call("Bash", {}, preview.format(r"C:\Users\dev\original\tool-results\big.txt"))
    append(transcript.path.parent / "original/tool-results/big.txt", "the whole output")

    first, second = import_store(store).sessions.get().steps

    assert first.body.output.startswith("<persisted-output>")
    assert second.body.output == "the whole output"


def test_a_rewound_branch_is_marked_and_its_tokens_still_count(store):
    transcript = Transcript(store).prompt("Plan it").reply("Two options")
    fork_point = transcript.last_uuid
    for _ in range(6):
        transcript.prompt("Take the first").reply("Done")
    source = import_store(store)

    transcript.prompt("Take the second", parentUuid=fork_point).reply("Done again")
    sync_source(source)

    session = source.sessions.get()
    assert [step.undone for step in session.steps] == [False] * 2 + [True] * 12 + [False] * 2
    assert session.output_tokens == 8 * 5


def test_edits_are_counted_by_their_path_in_the_project_unless_they_failed(store):
    transcript = Transcript(store).prompt("Fix it")
    transcript.call("Edit", {"file_path": "/home/dev/shop/a.py", "old_string": "x\ny", "new_string": "x\n+z\nw"})
    transcript.call("Write", {"file_path": "/home/dev/shop/b.py", "content": "one\n"}, failed=True)

    session = import_store(store).sessions.get()

    assert (session.files_changed, session.lines_added, session.lines_removed) == (1, 2, 1)
    assert [step.summary for step in session.steps.filter(kind="call")] == ["a.py", "b.py"]


def test_text_is_stored_without_nul_surrogates_or_terminal_escapes(store):
    Transcript(store).prompt("a\x00b \udcb2 \x1b[31mred\x1b[0m \u2028 end")

    assert shown(import_store(store).sessions.get()) == [("prompt", "a\ufffdb \ufffd red \u2028 end")]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_transcript_saved_by_an_editor_reads_the_same(store, encoding):
    path = Transcript(store).prompt("Grüße").reply("Hallo").path
    lines = [json.dumps(json.loads(line), sort_keys=True, ensure_ascii=False) for line in path.read_text().splitlines()]
    path.write_bytes("\r\n\r\n".join(lines).encode(encoding))

    source = import_store(store)

    assert shown(source.sessions.get()) == [("prompt", "Grüße"), ("reply", "Hallo")]
    assert not source.problems.exists()


def test_the_store_is_found_in_its_default_place_or_where_the_variable_says(tmp_path):
    Transcript(tmp_path / ".claude").prompt("Hello")
    Transcript(tmp_path / "other").prompt("Hello")

    assert default_stores(tmp_path, {}) == [Store("claude-code", tmp_path / ".claude")]
    elsewhere = {"CLAUDE_CONFIG_DIR": str(tmp_path / "other")}
    assert default_stores(tmp_path, elsewhere) == [Store("claude-code", tmp_path / "other")]


def test_transcripts_copied_out_of_their_store_are_one_store(sample, tmp_path):
    copied = shutil.copytree(sample("claude-code/traps") / "projects/-home-dev-shop", tmp_path / "out" / "shop")

    assert find_stores(copied.parent) == [Store("claude-code", copied)]
    assert import_store(copied).sessions.count() == 10


def test_an_inline_subagents_task_does_not_title_the_session(store):
    Transcript(store).prompt("<command-name>/init</command-name>").prompt("List the files", isSidechain=True)

    assert import_store(store).sessions.get().title == "/init"


@pytest.mark.parametrize("turn", ["<command-name>/refactor</command-name>", "<bash-input>ls</bash-input>"])
def test_a_rewind_is_seen_when_a_command_follows_it(store, turn):
    transcript = Transcript(store).prompt("Plan it").reply("Two options")
    fork_point = transcript.last_uuid
    transcript.prompt("Take the first").reply("Done").prompt(turn, parentUuid=fork_point)

    assert [step.undone for step in import_store(store).sessions.get().steps] == [False, False, True, True, False]


def test_a_teammates_first_message_is_its_task(store):
    message = '<teammate-message teammate_id="lead">\n{}\n</teammate-message>'
    Transcript(store).prompt(message.format("Review the reader")).reply("On it").prompt(message.format("Hurry"))

    session = import_store(store).sessions.get()

    assert (session.title, [step.kind for step in session.steps]) == ("Review the reader", ["task", "reply", "context"])


def test_cowork_tasks_are_one_store_with_their_titles_and_without_their_audit_logs(store):
    tasks = store / "local-agent-mode-sessions" / "account" / "team"
    for name in ("a", "b"):
        transcript = Transcript(tasks / f"local_{name}" / ".claude", name, cwd="/s").prompt("Sort these").reply("Done")
        append(tasks / f"local_{name}" / "audit.jsonl", transcript.path.read_text())
        append(tasks / f"local_{name}.json", json.dumps({"cliSessionId": name, "title": f"Receipts {name}"}))

    assert find_stores(store) == find_stores(tasks) == [Store("claude-code", store)]
    assert sorted(import_store(store).sessions.values_list("title", flat=True)) == ["Receipts a", "Receipts b"]
