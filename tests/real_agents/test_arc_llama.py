"""arc-llama's own store loads what Tracedesk writes. It passes over a file that it refuses, so all are counted."""

import json

import pytest

from apps.sources.models import Source
from tests.support.agents import run_with_arc_llama
from tests.support.samples import CASES
from tests.support.stores import import_store
from tests.support.writable import SECRET, answer, files_of

PRELUDE = """
import json, sys
from pathlib import Path
from arc_llama.chat_store import ChatStore
store = ChatStore(Path(sys.argv[1]) / "chats")
"""
LOAD_AND_SAVE = """
chats = [store.get(chat.id) for chat in store.list_chats()]
print(json.dumps({chat.id: chat.to_dict() for chat in chats}))
for chat in chats:
    store.save(chat)
"""
AWKWARD = 'a "quoted" \\ line\r\nand 日本語 🦀 \u2028 \x1b[31m'


@pytest.fixture
def source(api, tmp_path):
    made = answer(api.call("POST", "/stores", {"kind": "arc-llama", "path": str(tmp_path / "arc")}), 201)
    return Source.objects.get(pk=made["id"])


@pytest.fixture
def arc_llama(tmp_path):
    def run(code, root, *arguments):
        done = run_with_arc_llama(PRELUDE + code, root, *arguments, home=tmp_path)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def load(arc_llama, source):
    """Every chat by id, as arc-llama has it. It must find each by its id too, and be able to save it again."""

    def run():
        chats = arc_llama(LOAD_AND_SAVE, source.root)
        assert len(chats) == len(files_of(source))
        return chats

    return run


def create(api, source, **body):
    return api.call("POST", "/chats", {"source_id": source.pk, **body})


def test_a_chat_loads_after_every_kind_of_change(api, source, load):
    chat = answer(create(api, source, native_id="team/api: v2 é", title=AWKWARD, folder="Q3 / é"), 201)
    route = f"/chats/{chat['id']}"
    assert load()["team/api: v2 é"]["title"] == AWKWARD

    message = {"role": "assistant", "content": AWKWARD, "thinking": "Hm", "status": "stopped", "images": ["data:,x"]}
    answer(api.call("POST", f"{route}/messages", message), 201)
    answer(api.call("PATCH", route, {"title": "", "folder": "a.json"}), 200)
    read = api.get(route)
    whole = {name: read[name] for name in ("revision", "title", "folder", "messages")}
    answer(api.call("PUT", route, whole | {"compaction": {"boundary": 1, "summary": "So far"}}), 200)
    deleted = answer(api.call("DELETE", route), 200)
    answer(api.call("POST", f"/changes/{deleted['change_id']}/undo"), 200)

    [loaded] = load().values()
    assert (loaded["title"], loaded["folder"], loaded["compaction"]["summary"]) == ("", "a.json", "So far")
    assert [each.items() >= message.items() for each in loaded["messages"]] == [True]


def test_whatever_id_is_accepted_works_there(api, source, load):
    ids = [".", "..", "...", ".hidden", "-", "*", "[a]", "a.tmp", "é", "x" * 200, "y" * 241, "z" * 242, "w" * 250]

    accepted = {each for each in ids if create(api, source, native_id=each).status_code == 201}

    assert set(load()) == accepted > {"*", "y" * 241}


def test_whatever_an_import_accepts_loads(api, source, load):
    odd = [None, True, 1, 1.5, 10**30, "1", "", [], [1], {}, {"boundary": 1, "summary": "S"}, {"boundary": 2}]
    message = {"role": "user", "content": "Hi"}
    chats = []
    for value in odd:
        for key in ("title", "created_at", "updated_at", "messages", "folder", "compaction", "unknown"):
            chats.append({"messages": [message], key: value})
        for key in ("role", "content", "timestamp", "status", "images", "thinking", "unknown"):
            chats.append({"messages": [message | {key: value}]})
    chats = [chat | {"id": f"c{number}"} for number, chat in enumerate(chats)]

    summary = answer(api.call("POST", "/chats/import", {"source_id": source.pk, "chats": chats}), 200)

    assert len(load()) == summary["imported"] > 40


def test_a_copy_of_any_formats_session_loads(api, source, load, sample):
    cases = {case.split("/")[0]: case for case in CASES}
    for kind, case in cases.items():
        session = import_store(sample(case), kind).sessions.order_by("-tool_calls", "-prompts").first()
        answer(api.call("POST", f"/sessions/{session.pk}/save-as", {"source_id": source.pk, "native_id": kind}), 201)

    assert {kind for kind, chat in load().items() if chat["messages"]} == set(cases)


@pytest.mark.parametrize(
    "members",
    [
        {"id": 7},
        {"title": None},
        {"created_at": "1790000000"},
        {"created_at": None},
        {"messages": [{"role": "user", "content": "Hi", "timestamp": "2026-09-01T09:00:00Z", "pinned": True}]},
        {"messages": [{"role": "assistant", "content": None, "thinking": None, "images": None}]},
    ],
    ids=str,
)
def test_a_chat_that_another_program_saved_loosely_loads_once_it_is_edited(api, source, load, members):
    document = {"id": "7", "title": "Old", "created_at": 1_790_000_000, "messages": []} | members
    (source.root / "chats/7.json").write_text(json.dumps(document))
    answer(api.call("POST", "/sync"), 200)

    answer(api.call("POST", f"/chats/{source.sessions.get().pk}/messages", {"role": "user", "content": "More"}), 201)

    assert ("pinned" in files_of(source)["chats/7.json"].decode()) == ("pinned" in str(members))
    assert len(load()["7"]["messages"]) == len(document["messages"]) + 1


def test_a_chat_that_cannot_be_made_to_load_is_not_edited(api, source):
    document = {"id": "c", "title": "Parts", "messages": [{"role": "user", "content": [{"text": "Hi"}]}]}
    (source.root / "chats/c.json").write_text(json.dumps(document))
    answer(api.call("POST", "/sync"), 200)

    refusal = answer(api.call("PATCH", f"/chats/{source.sessions.get().pk}", {"title": "New"}), 409)

    assert "messages.0.content" in refusal["detail"]


@pytest.mark.parametrize("exact", [False, True])
def test_an_export_is_imported_whole(api, sample, arc_llama, tmp_path, exact):
    source = import_store(sample("arc-llama/typical"), writable=True)
    answer(create(api, source, title=SECRET, messages=[{"role": "user", "content": SECRET}]), 201)
    (source.root / "chats/loose.json").write_text(json.dumps({"id": "loose", "created_at": "1790000000"}))
    export = tmp_path / "export.json"
    export.write_bytes(api.call("GET", "/chats/export", source_id=source.pk, exact=exact).content)
    importing = "print(json.dumps(store.import_chats(json.loads(Path(sys.argv[2]).read_bytes())['chats'])))"

    summary = arc_llama(importing, tmp_path / "theirs", export)

    assert (summary["imported"], summary["error_details"]) == (len(api.items("/chats")), [])
