import json

import pytest

from apps.stores.discovery import Store, default_stores, find_stores
from apps.stores.formats.arc_llama import FORMAT
from apps.stores.records import Status
from tests.support.plans import read_store
from tests.support.stores import append, import_store


def write_chat(root, *messages, name="a", folder="chats", **keys):
    messages = [{"role": "user", "content": each} if isinstance(each, str) else each for each in messages]
    path = root / folder / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"id": name, "title": "T", "created_at": 1.5e9, "messages": messages, **keys}))
    return path


def steps_of(root, name="a"):
    return read_store(FORMAT, root)[0][name].steps


def test_tool_messages_are_calls_and_an_interrupted_reply_is_a_notice(sample):
    sessions, problems = read_store(FORMAT, sample("arc-llama/edges"))

    _, named, nameless, notice, *_ = sessions["markup"].steps
    assert (named.name, named.output) == ("read_file", "Error: file not found: templates/note.html")
    assert (named.status, list(named.facts), named.duration_ms) == (Status.UNKNOWN, ["Hint"], None)
    assert (nameless.name, nameless.output) == ("", "output with no tool name on its first line")
    assert (notice.status, notice.origins[0].pointer) == (Status.INTERRUPTED, "/messages/3")
    assert (sessions["markup"].folder, sessions["moved"].folder) == ("Q3 / incidents", "platform")
    assert (sessions["bare"].started_at, sessions["bare"].steps[0].at) == (None, None)
    assert problems == [("list.json", "not a JSON object"), ("torn.json", "not valid JSON")]


def test_thinking_images_attachments_and_the_summary_are_shown_in_place(tmp_path):
    images = ["data:image/png;base64,AAEC", "https://example.com/a.png"]
    prompt = {"role": "user", "content": "Look\n\n[Attachment: a.txt]\nbody", "images": images}
    reply = {"role": "assistant", "content": "Seen", "thinking": "Hm"}
    write_chat(tmp_path, prompt, reply, "More", compaction={"boundary": 2, "summary": "So far"})

    steps = steps_of(tmp_path)

    assert [step.kind for step in steps] == ["prompt", "context", "thinking", "reply", "compaction", "prompt"]
    assert [step.text for step in steps] == ["Look", "body", "Hm", "Seen", "So far", "More"]
    assert [image.data for image in steps[0].images] == [b"\0\1\2"]
    assert steps[0].facts == {"Image 2, not shown": "https://example.com/a.png"}


def test_keys_follow_content_when_the_web_client_rewrites_a_chat(tmp_path):
    write_chat(tmp_path, "hello", {"role": "user", "content": "drop it", "timestamp": 1.6e9})
    hello, drop = steps_of(tmp_path)

    write_chat(tmp_path, "edited", {"role": "user", "content": "drop it", "timestamp": 1.7e9})
    edited, same = steps_of(tmp_path)

    assert same.key == drop.key
    assert edited.key != hello.key


def test_wrong_types_are_named_and_the_rest_is_kept(tmp_path):
    write_chat(tmp_path, 7, {"role": "user", "content": ["x"]}, compaction={"boundary": 3, "summary": "s"})
    append(tmp_path / "chats/empty.json", "")
    append(tmp_path / "chats/export.json", '{"chats": []}')

    sessions, problems = read_store(FORMAT, tmp_path)

    assert [step.text for step in sessions["a"].steps] == ['["x"]']
    assert [cause for _, cause in problems] == [
        "`compaction` needs a summary and a boundary among the messages",
        "message 1 is not a JSON object",
        "the content of message 2 is not text",
        "the file is empty",
        "it has none of a chat's keys",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_chat_saved_by_an_editor_reads_the_same(sample, encoding):
    root = sample("arc-llama/typical")
    clean = read_store(FORMAT, root)
    for path in root.rglob("*.json"):
        text = json.dumps(json.loads(path.read_bytes()), indent=4, sort_keys=True)
        path.write_text(text, encoding=encoding, newline="\r\n")

    assert find_stores(root) == [Store("arc-llama", root)]
    assert read_store(FORMAT, root) == clean


def test_a_chat_may_have_any_id(tmp_path, db):
    write_chat(tmp_path, "hi", id="*")

    assert import_store(tmp_path).sessions.get().native_id == "*"


def test_chats_outside_a_state_folder_are_a_store_and_api_keys_are_never_listed(tmp_path):
    write_chat(tmp_path, "hi", folder="copied")
    write_chat(tmp_path, "hi", name="b", folder="copied/team")
    append(tmp_path / "copied/api-keys.json", "{}")

    assert find_stores(tmp_path) == [Store("arc-llama", tmp_path / "copied")]
    assert sorted(entry.path for entry in FORMAT.list_files(tmp_path / "copied")) == ["a.json", "team/b.json"]


def test_other_folders_called_chats_are_not_claimed(tmp_path):
    append(tmp_path / "app/chats/one.json", '{"id": "1", "title": "T", "created_at": "2026-01-01", "messages": []}')
    append(tmp_path / "site/index.html", "")
    (tmp_path / "site/chats").mkdir()
    (tmp_path / ".gemini/tmp/shop/chats").mkdir(parents=True)

    assert find_stores(tmp_path, "arc-llama") == []


def test_the_default_and_the_configured_state_folders_are_found(tmp_path):
    (tmp_path / ".local/state/arc-llama/chats").mkdir(parents=True)
    write_chat(tmp_path / "elsewhere", "hi")
    append(tmp_path / ".config/arc-llama/config.toml", '[paths]\nstate_dir = "~/elsewhere"')

    assert [store.root.name for store in default_stores(tmp_path, {})] == ["elsewhere", "arc-llama"]
