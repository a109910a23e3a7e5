import json
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from apps.accounts.models import AuditEntry
from apps.chats import editing
from apps.chats.models import CHAT_FORMATS
from apps.sources.models import Source
from apps.stores.registry import FORMATS
from apps.writeback.access import WRITINGS
from tests.support.api import Api
from tests.support.samples import sample_path
from tests.support.writable import SECRET, answer, files_of, refused_field

OTHER_SECRET = SECRET[:-6] + "Mq7Xw2"


@pytest.fixture
def source(typical):
    return typical("arc-llama")


def create(api, source, native_id="new", texts=("Hello",), **more):
    messages = [{"role": "user", "content": text} for text in texts]
    body = {"source_id": source.pk, "native_id": native_id, "title": "New", "messages": messages}
    return api.call("POST", "/chats", body | more)


def on_disk(source, path="new.json"):
    return json.loads((source.root / "chats" / path).read_bytes())


def test_create_writes_arc_llamas_file_and_answers_with_the_session(api, source):
    session = answer(create(api, source, texts=["Grüße"]), 201)

    now = on_disk(source)["created_at"]
    messages = [{"role": "user", "content": "Grüße", "timestamp": now}]
    chat = {"id": "new", "title": "New", "created_at": now, "updated_at": now, "messages": messages}
    expected = json.dumps(chat | {"folder": "", "compaction": None}, indent=2, ensure_ascii=False)
    assert files_of(source)["chats/new.json"] == expected.encode()
    assert (session["native_id"], session["prompts"], session["kind"]) == ("new", 1, "arc-llama")
    assert AuditEntry.objects.filter(action="chat.create").count() == 1


def test_ids_that_share_a_file_name_clash(api, source):
    answer(create(api, source, "a/b"), 201)
    before = files_of(source)

    assert "'a/b'" in answer(create(api, source, "a b"), 409)["detail"]
    assert create(api, source, "a/b").status_code == 409
    assert files_of(source) == before


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"native_id": ""}, "native_id"),
        ({"native_id": ".."}, "native_id"),
        ({"native_id": "a\0"}, "native_id"),
        ({"native_id": "x" * 300}, "native_id"),
        ({"folder": ".."}, "folder"),
        ({"title": "\ud800"}, "title"),
        ({"titel": "Typo"}, "titel"),
        ({"messages": [{"role": "user"}]}, "messages.0.content"),
    ],
)
def test_invalid_input_names_its_field_and_writes_nothing(api, source, change, field):
    before = files_of(source)

    assert refused_field(create(api, source, **change)) == field
    assert files_of(source) == before


def test_what_is_written_is_read_back(api, source):
    awkward = st.lists(st.sampled_from(["\n", "---", '"', "/", "..", "é", "猫", " ", "\\"]), max_size=5).map("".join)

    @settings(max_examples=8)
    @example("../x", "\r\n\x1b[1m\0")
    @given(awkward, awkward)
    def check(name, text):
        session = answer(create(api, source, f"id{name}", [text], title=text), 201)
        chat = answer(api.call("GET", f"/chats/{session['id']}"), 200)
        assert (chat["native_id"], chat["title"], chat["messages"][0]["content"]) == (f"id{name}", text, text)
        answer(api.call("DELETE", f"/chats/{session['id']}"), 200)

    check()


def test_rename_move_and_add_keep_unknown_keys_and_secrets(api, source):
    stored = {"id": "new", "title": "Old", "pinned": 1.50, "messages": [{"role": "user", "content": SECRET, "x": 1}]}
    (source.root / "chats/new.json").write_text(json.dumps(stored))
    api.call("POST", "/sync")
    route = f"/chats/{source.sessions.get(native_id='new').pk}"

    answer(api.call("PATCH", route, {"title": "Renamed"}), 200)
    answer(api.call("PATCH", route, {"folder": "ops"}), 200)
    shown = answer(api.call("POST", f"{route}/messages", {"role": "assistant", "content": "Hi"}), 201)

    chat = on_disk(source, "ops/new.json")
    assert (chat["title"], chat["folder"], chat["pinned"]) == ("Renamed", "ops", 1.5)
    assert json.dumps(stored["messages"][0]).encode() in files_of(source)["chats/ops/new.json"]
    assert [message["content"] for message in shown["messages"]] == ["[masked]", "Hi"]
    assert "chats/new.json" not in files_of(source)


def test_saving_a_masked_chat_keeps_each_secret_with_its_message(api, source):
    route = f"/chats/{create(api, source, texts=['Drop', f'A {SECRET}', f'B {OTHER_SECRET}']).json()['id']}"
    before, chat = on_disk(source), api.get(route)

    answer(api.call("PUT", route, chat | {"title": "Saved", "messages": chat["messages"][:0:-1]}), 200)

    assert on_disk(source)["messages"] == before["messages"][:0:-1]
    assert api.call("PUT", route, chat).status_code == 409


def test_an_edit_around_a_mask_is_refused(api, source):
    route = f"/chats/{create(api, source, texts=[f'Use {SECRET}']).json()['id']}"
    before, chat = files_of(source), api.get(route)
    chat["messages"][0]["content"] += " today"

    assert refused_field(api.call("PUT", route, chat)) == "messages.0.content"
    assert files_of(source) == before


def test_lists_are_newest_first_and_search_gives_indices(api, source):
    create(api, source, texts=["no", "NEWT", f"newer {SECRET}"], folder="billing")

    assert api.items("/chats", limit=1)[0]["native_id"] == "new"
    assert len(api.items("/chats", folder="")) == 1
    assert api.items("/chats/folders")[:2] == [{"name": "", "count": 1}, {"name": "billing", "count": 2}]
    assert api.items("/chats/search", q="new")[0]["matching_message_indices"] == [-1, 1, 2]
    assert [each["matching_message_indices"] for each in api.items("/chats/search", q="new", limit=1)] == [[-1]]
    assert api.items("/chats/search", q=SECRET[:12]) == []
    assert refused_field(api.call("GET", "/chats/search", q="  ")) == "q"


def test_export_wipe_and_import_reproduce_the_files(api, source):
    (source.root / "chats/notes.txt").write_text("Mine")
    before, export = files_of(source), api.get("/chats/export", source_id=source.pk)
    assert export["chats"] == json.loads((sample_path("arc-llama/typical/export.json")).read_bytes())["chats"]

    assert refused_field(api.call("POST", "/chats/wipe", {"source_id": source.pk, "confirm": "yes"})) == "confirm"
    assert answer(api.call("POST", "/chats/wipe", {"source_id": source.pk, "confirm": source.name}), 200)["count"] == 3
    assert list(files_of(source)) == ["chats/notes.txt"]
    assert [session["archived"] for session in api.items("/sessions")] == [True] * 3

    body = {"source_id": source.pk, "chats": [*export["chats"], export["chats"][0], 7]}
    summary = answer(api.call("POST", "/chats/import", body), 200)
    assert summary == {"imported": 3, "skipped": 1, "errors": 1, "error_details": ["skipped non-dict entry"]}
    # An export gives a chat from before folders the two keys that it lacks.
    added = b',\n  "folder": "",\n  "compaction": null\n}'
    older = next(path for path in before if path.startswith("chats/7b1c"))
    assert files_of(source) == before | {older: before[older].removesuffix(b"\n}") + added}
    assert [session["archived"] for session in api.items("/sessions")] == [False] * 3


def test_importing_a_masked_export_never_replaces_a_secret(api, source):
    create(api, source, texts=[SECRET, OTHER_SECRET])
    chat = api.get("/chats/export", source_id=source.pk)["chats"][0]

    def overwrite(**changes):
        body = {"source_id": source.pk, "chats": [chat | changes], "overwrite": True}
        return answer(api.call("POST", "/chats/import", body), 200)

    assert overwrite(title="Edited")["imported"] == 1
    assert "would replace a secret" in overwrite(messages=[{"role": "user", "content": "[masked]"}])["error_details"][0]
    assert on_disk(source)["title"] == "Edited"
    assert [message["content"] for message in on_disk(source)["messages"]] == [SECRET, OTHER_SECRET]


def test_only_an_owner_or_admin_exports_secrets_and_it_is_audited(api, source, reviewer):
    create(api, source, texts=[SECRET])

    assert SECRET not in str(api.get("/chats/export", source_id=source.pk))
    assert SECRET in str(api.get("/chats/export", source_id=source.pk, exact=True))
    assert Api(reviewer).call("GET", "/chats/export", source_id=source.pk, exact=True).status_code == 403
    assert AuditEntry.objects.filter(action="chat.export_exact").count() == 1


def test_writing_needs_a_writable_source_and_its_owner_or_an_admin(api, source, reviewer):
    before, row, session = files_of(source), Source.objects.filter(pk=source.pk), source.sessions.first()

    assert create(Api(reviewer), source).status_code == 403
    assert Api(reviewer).call("DELETE", f"/chats/{session.pk}", dry_run=True).status_code == 403
    row.update(writable=False)
    assert create(api, source).status_code == 403
    row.update(writable=True, owner=reviewer, visibility="totals")
    assert create(api, source).status_code == 404
    assert api.call("GET", f"/chats/{session.pk}").status_code == 404
    assert api.call("GET", "/chats/export", source_id=source.pk).status_code == 404
    assert api.items("/chats") == []
    assert files_of(source) == before
    assert create(Api(reviewer), source).status_code == 201


def test_a_masked_and_an_exact_export_have_different_names(api, typical):
    source = typical("arc-llama")

    masked, exact = (api.call("GET", "/chats/export", source_id=source.pk, exact=each) for each in (False, True))

    assert "secrets" in exact["Content-Disposition"]
    assert "secrets" not in masked["Content-Disposition"]


def test_the_folder_of_a_purged_chat_is_not_listed(api, typical):
    body = {"source_id": typical("arc-llama").pk, "title": "Plans", "folder": "Layoffs"}
    chat = answer(api.call("POST", "/chats", body), 201)

    api.call("POST", f"/sessions/{chat['id']}/purge")

    assert "Layoffs" not in [folder["name"] for folder in api.items("/chats/folders")]


def test_the_list_and_the_search_keep_to_a_folder_and_the_limit_caps_the_chats(api, source):
    def found(**query):
        matches = api.get("/chats/search", **query)["items"]
        return [(each["chat"]["folder"], each["matching_message_indices"]) for each in matches]

    assert [chat["folder"] for chat in api.items("/chats")] == ["frontend", "billing", ""]
    assert [chat["message_count"] for chat in api.items("/chats", folder="billing")] == [8]
    assert found(q="VAT ROUNDING") == [("billing", [-1, 0])]
    assert found(q="vat rounding", folder="frontend") == []
    assert [(folder, len(indices)) for folder, indices in found(q="e", limit=2)] == [("frontend", 2), ("billing", 2)]


def test_a_rename_keeps_a_message_that_the_agent_saves_while_it_is_planned(api, source, monkeypatch):
    chat_id = answer(create(api, source), 201)["id"]
    late = [{"role": "assistant", "content": "Just now"}]
    read = editing.stored_chat

    def read_and_lose_the_race(*arguments):
        chat = read(*arguments)
        if late:
            document = on_disk(source)
            document["messages"].append(late.pop())
            (source.root / "chats/new.json").write_text(json.dumps(document))
        return chat

    monkeypatch.setattr(editing, "stored_chat", read_and_lose_the_race)
    answer(api.call("PATCH", f"/chats/{chat_id}", {"title": "Renamed"}), 200)

    chat = on_disk(source)
    assert (chat["title"], [each["content"] for each in chat["messages"]]) == ("Renamed", ["Hello", "Just now"])


def test_any_format_that_offers_chats_gets_the_routes_and_pages(api, signed_in, source, monkeypatch):
    other = replace(source.format, kind="other", label="Other")
    monkeypatch.setitem(FORMATS, "other", other)
    monkeypatch.setitem(WRITINGS, "other", other.writing)
    monkeypatch.setitem(CHAT_FORMATS, "other", other.writing.chats)
    Source.objects.update(kind="other")

    chat_id = answer(create(api, source), 201)["id"]

    assert api.items("/chats")[0]["id"] == chat_id
    assert f"/chats/{chat_id}/rename/" in signed_in.get("/chats/").text
    assert f"/chats/{chat_id}/add-message/" in signed_in.get(f"/sessions/{chat_id}/").text
