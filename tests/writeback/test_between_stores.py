import pytest

from apps.sources.models import Source
from apps.stores.discovery import find_stores
from apps.writeback.access import WRITINGS
from tests.support.api import Api
from tests.support.writable import SECRET, answer, files_of, refused_field


def new_store(api, kind, path):
    return api.call("POST", "/stores", {"kind": kind, "path": str(path)})


@pytest.fixture
def original(api, typical):
    messages = [
        {"role": "user", "content": f"Use {SECRET}"},
        {"role": "assistant", "content": "Looking", "thinking": "Hmm"},
        {"role": "tool", "content": "ls:\na.txt"},
        {"role": "assistant", "content": "Done"},
    ]
    return api.call("POST", "/chats", {"source_id": typical("arc-llama").pk, "messages": messages}).json()["id"]


@pytest.mark.parametrize("kind", WRITINGS)
def test_an_empty_folder_becomes_a_writable_store(api, tmp_path, kind):
    source = answer(new_store(api, kind, tmp_path / "new"), 201)

    assert (source["kind"], source["writable"], source["offline_reason"]) == (kind, True, "")
    assert all((tmp_path / "new" / folder).is_dir() for folder in WRITINGS[kind].new_store_folders)
    assert new_store(api, kind, tmp_path / "new").status_code == 409


def test_a_new_store_needs_an_admin_and_an_empty_folder(api, tmp_path, reviewer):
    (tmp_path / "file").write_text("")

    for path in (tmp_path, tmp_path / "file", tmp_path / "no/parent", "relative"):
        assert refused_field(new_store(api, "vtcode", path)) == "path"
    assert new_store(Api(reviewer), "vtcode", tmp_path / "new").status_code == 403
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize(("kind", "thinks"), [("arc-llama", True), ("tinycortex", False), ("vtcode", True)])
def test_a_copy_holds_the_conversation_with_secrets_masked(api, original, tmp_path, kind, thinks):
    target = Source.objects.get(pk=new_store(api, kind, tmp_path / "new").json()["id"])
    route, body = f"/sessions/{original}/save-as", {"source_id": target.pk, "native_id": "copy"}

    assert ("Thinking" not in api.get(route, source_id=target.pk)["cannot_hold"]) == thinks
    copy = answer(api.call("POST", route, body), 201)

    steps = api.items(f"/sessions/{copy['id']}/steps")
    assert [step["text"] for step in steps if step["kind"] in ("prompt", "reply")] == [
        "Use [masked]",
        "Looking",
        "Done",
    ]
    assert [[step["kind"] for step in steps].count(kind) for kind in ("call", "thinking")] == [1, thinks]
    assert SECRET.encode() not in b"".join(files_of(target).values())
    assert [store.kind for store in find_stores(target.root)] == [kind]
    assert api.call("POST", route, body).status_code == 409


def test_the_pages_make_a_store_and_say_what_a_copy_loses(signed_in, original, tmp_path):
    signed_in.post("/sources/new/", {"kind": "tinycortex", "path": str(tmp_path / "new"), "visibility": "team"})
    target = Source.objects.get(kind="tinycortex")
    url = f"/sessions/{original}/save-as/?source={target.pk}"

    page = signed_in.get(url).text
    assert "The output of tool calls" in page
    assert "stay masked" in page
    assert signed_in.post(url, {"native_id": "copy"}).url == target.sessions.get().get_absolute_url()


def test_a_new_store_is_private_once_there_are_colleagues(api, viewer, tmp_path):
    source = api.call("POST", "/stores", {"kind": "vtcode", "path": str(tmp_path / "new")}).json()

    assert source["visibility"] == "private"
