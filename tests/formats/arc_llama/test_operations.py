import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from msgspec.structs import replace

from apps.lib.errors import Conflict, Invalid
from apps.stores.discovery import Store, find_stores
from apps.stores.editing import conversation
from apps.stores.editing.chats import Chat, Compaction, Message
from apps.stores.formats.arc_llama import FORMAT, copying, exchange
from apps.stores.formats.arc_llama.chat_files import ChatFiles
from apps.stores.records import Image
from tests.support.plans import awkward_text, carry_out, files_in, read_store
from tests.support.samples import sample_path
from tests.support.stores import append

NOW = 1_800_000_000.5
FLAT = "7b1c9e52-3f0a-4d6e-9a41-5c2f8e07d913"
BILLING = "c40d2a86-91be-47f3-8d05-e6a7b3194f20"
FRONTEND = "e9f35b70-62c4-4a18-b7d9-0a84c1d6f255"
EXPORT = (sample_path("arc-llama/typical/export.json")).read_bytes()


@pytest.fixture
def root(sample):
    return sample("arc-llama/typical")


def create(root, chat_id, title="Title", messages=(), folder=""):
    return ChatFiles(root).create(chat_id, title, messages, folder)


def change(root, chat_id, **values):
    files = ChatFiles(root)
    return files.save(replace(files.get(chat_id), **values), NOW)


def test_an_empty_folder_becomes_a_store_and_create_writes_arc_llamas_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda: NOW)
    (tmp_path / FORMAT.writing.new_store_folders[0]).mkdir()
    assert find_stores(tmp_path) == [Store("arc-llama", tmp_path)]

    carry_out(tmp_path, create(tmp_path, "a/b", "Grüße", [Message("user", "hi")], "Q3 / x"))

    messages = [{"role": "user", "content": "hi", "timestamp": NOW}]
    chat = {"id": "a/b", "title": "Grüße", "created_at": NOW, "updated_at": NOW, "messages": messages}
    text = json.dumps({**chat, "folder": "Q3 / x", "compaction": None}, indent=2, ensure_ascii=False)
    assert files_in(tmp_path) == {"chats/Q3___x/a_b.json": text.encode()}
    assert (tmp_path / "chats/Q3___x/a_b.json").stat().st_mode & 0o777 == 0o600


def test_ids_that_share_a_file_name_are_never_merged(tmp_path):
    carry_out(tmp_path, create(tmp_path, "a/b", folder="one"))

    with pytest.raises(Conflict, match="holds the chat 'a/b'"):
        create(tmp_path, "a?b", folder="two")
    with pytest.raises(Conflict, match="already a chat"):
        create(tmp_path, "a/b")
    assert ChatFiles(tmp_path).get("a_b") is None
    assert ChatFiles(tmp_path).delete(["a_b"]).changes == []
    changes, summary = exchange.import_chats(tmp_path, [{"id": "a_b"}], overwrite=True)
    assert (changes, summary.errors) == ([], 1)


@pytest.mark.parametrize(
    ("field", "given_values"),
    [
        ("native_id", {"chat_id": ""}),
        ("native_id", {"chat_id": ".."}),
        ("native_id", {"chat_id": "x" * 251}),
        ("folder", {"folder": ".."}),
        ("title", {"title": "\ud800"}),
        ("messages.0.status", {"messages": [Message("assistant", "", status="done")]}),
        ("messages.0.timestamp", {"messages": [Message("user", "", float("nan"))]}),
    ],
)
def test_bad_input_names_its_field(tmp_path, field, given_values):
    with pytest.raises(Invalid) as refusal:
        create(tmp_path, **{"chat_id": "a", **given_values})
    assert refusal.value.field == field


def test_saving_changes_only_what_was_asked_and_keeps_unknown_keys(tmp_path):
    kept = b'{"role":"user", "content":"caf\\u00e9","pinned":1.50}'
    append(tmp_path / "chats/a.json", b'{"id": "a", "colour": [1,2], "messages": [%b]}' % kept)

    carry_out(tmp_path, change(tmp_path, "a", title="New"))
    carry_out(tmp_path, change(tmp_path, "a", messages=(Message("user", "café"), Message("assistant", "ok", NOW))))

    data = (tmp_path / "chats/a.json").read_bytes()
    assert kept in data
    assert b'"colour": [1,2]' in data
    added = {"role": "assistant", "content": "ok", "timestamp": NOW}
    messages = [json.loads(kept), added]
    assert json.loads(data) == {"id": "a", "colour": [1, 2], "messages": messages, "title": "New", "updated_at": NOW}


def test_saving_the_samples_again_reproduces_their_bytes(root, tmp_path):
    chats = [ChatFiles(root).get(chat_id) for chat_id in (FLAT, BILLING, FRONTEND)]
    for chat in chats:
        assert ChatFiles(root).save(chat, now=chat.updated_at).changes == []
    for chat in chats[1:]:
        [written] = ChatFiles(tmp_path / "new").save(chat, now=chat.updated_at).changes
        assert written.after == (root / written.path).read_bytes()


def test_a_save_that_would_leave_the_summary_out_of_range_is_refused(root):
    chat = replace(ChatFiles(root).get(FLAT), compaction=Compaction(99, "So far"))

    with pytest.raises(Invalid, match=r"compaction\.boundary"):
        ChatFiles(root).save(chat)


def test_a_plan_does_not_overwrite_what_the_agent_saved_meanwhile(root):
    files = ChatFiles(root)
    chat = files.get(FLAT)
    append(root / f"chats/{FLAT}.json", "\n")
    plan = files.save(replace(chat, title="New"))

    with pytest.raises(Conflict):
        carry_out(root, plan)


def test_moving_writes_the_new_file_and_removes_every_old_copy_and_folder(sample):
    root = sample("arc-llama/edges")
    old = (root / "chats/platform/moved.json").read_bytes()

    carry_out(root, change(root, "moved", folder="done"))

    new = old.replace(b'"platform"', b'"done"').replace(b"1786701702.454855", b"1800000000.5")
    assert {path: data for path, data in files_in(root).items() if "moved" in path} == {"chats/done/moved.json": new}
    assert {path.name for path in (root / "chats").iterdir() if path.is_dir()} == {"done", "Q3___incidents"}
    assert sorted(chat.folder for chat in ChatFiles(root).newest_first()) == ["", "", "", "Q3 / incidents", "done"]
    assert ChatFiles(root).get("torn") is None


def test_delete_removes_one_chat_and_wipe_only_chat_files(sample):
    root = sample("arc-llama/edges")

    carry_out(root, ChatFiles(root).delete(["markup"]))
    assert not (root / "chats/Q3___incidents").exists()
    files = ChatFiles(root)
    assert len(files.paths) == 5
    carry_out(root, files.delete(files.paths))
    assert sorted(files_in(root)) == ["chats/.markup.k3x9q1zw.tmp", "chats/list.json"]


def test_export_equals_arc_llamas_own_and_imports_to_the_same_files(root, tmp_path):
    exported_at = json.loads(EXPORT)["exported_at"]
    name, data, _ = exchange.export(root, exact=False, without=(), now=exported_at)
    assert (name, data.strip()) == ("arc-llama-chats-2026-08-12.json", EXPORT.strip())

    summary = carry_out(tmp_path / "new", exchange.import_chats(tmp_path / "new", exchange.chats_in_file(data)))

    assert (summary.imported, summary.skipped, summary.errors) == (3, 0, 0)
    assert files_in(tmp_path / "new/chats/frontend") == files_in(root / "chats/frontend")


def test_import_counts_each_entry_and_carries_on(root):
    bad = [7, {"title": "no id"}, {"id": 5}, {"id": "m", "messages": [1]}]
    entries = [*bad, {"id": FLAT}, {"id": "new", "extra": 1}, {"id": "new"}]

    summary = carry_out(root, exchange.import_chats(root, entries))

    assert (summary.imported, summary.skipped, summary.errors) == (1, 2, 4)
    assert summary.error_details == [
        "skipped non-dict entry",
        "skipped chat with missing id",
        "5: could not import chat (id: It must be text.)",
        "m: could not import chat (messages.0: It must be an object.)",
    ]
    assert (root / "chats/new.json").read_bytes() == b'{\n  "id": "new",\n  "extra": 1\n}'


def test_overwriting_replaces_the_chat_wherever_it_was(root):
    entries = [{"id": BILLING, "folder": "first"}, {"id": BILLING, "title": "Last", "updated_at": 1}]

    summary = carry_out(root, exchange.import_chats(root, entries, overwrite=True, now=NOW))

    assert summary.imported == 2
    assert [path for path in files_in(root) if BILLING in path] == [f"chats/{BILLING}.json"]
    assert ChatFiles(root).get(BILLING) == Chat(BILLING, "Last", None, NOW)


def test_an_upload_may_be_a_bare_array_in_any_unicode_encoding():
    assert exchange.chats_in_file('[{"id": "é"}]'.encode("utf-16")) == [{"id": "é"}]
    for data, cause in ((b"[\n{", "line 2: not valid JSON"), (b'{"id": "a"}', "list of chats")):
        with pytest.raises(Invalid, match=cause):
            exchange.chats_in_file(data)


def test_a_conversation_is_saved_with_its_calls_after_saying_what_is_lost(tmp_path):
    image = Image("image/png", b"\1\2")
    call = conversation.Call("mcp__db__query", {"sql": "select 1"}, "1")
    messages = [
        conversation.Message("user", "Count", images=[image], at=1_700_000_000_250),
        conversation.Message("assistant", calls=[call], thinking="Hm"),
    ]

    carry_out(tmp_path, copying.save_conversation(tmp_path, "copy", "Title", messages))

    prompt, thinking, saved = read_store(FORMAT, tmp_path)[0]["copy"].steps
    assert (prompt.text, prompt.images, prompt.at, thinking.text) == ("Count", [image], 1_700_000_000_250, "Hm")
    assert (saved.name, saved.output) == ("mcp__db__query", "1")
    assert conversation.losses(messages, copying.LACKS) == ["The arguments of tool calls", "Models, tokens and cost"]


@given(chat_id=awkward_text, folder=awkward_text, title=awkward_text, texts=st.lists(awkward_text, max_size=3))
def test_write_then_read_is_the_identity(tmp_path_factory, chat_id, folder, title, texts):
    assume(chat_id not in ("", ".", "..") and folder not in (".", ".."))
    root = tmp_path_factory.mktemp("chats")

    chat = carry_out(root, create(root, chat_id, title, [Message("user", text) for text in texts], folder))
    answer = Message("assistant", title, thinking=folder)
    chat = carry_out(root, change(root, chat_id, messages=(*chat.messages, answer)))

    assert ChatFiles(root).get(chat_id) == chat
    assert (chat.title, chat.folder, [each.content for each in chat.messages]) == (title, folder, [*texts, title])
    [data] = files_in(root).values()
    assert data == json.dumps(json.loads(data), indent=2, ensure_ascii=False).encode()
