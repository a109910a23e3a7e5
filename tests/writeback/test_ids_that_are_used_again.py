"""A session that is written under the id of a deleted one is a new session, and an undo brings back the old one."""

import pytest

from apps.purge.removal import purge_session
from apps.sources.models import Source
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.formats.tinyagents.writer import assistant, line, user, write_lines
from tests.support.stores import import_store
from tests.support.writable import answer

KINDS = ["arc-llama", "tinycortex", "vtcode"]


@pytest.fixture
def originals(store, db):
    for name in ("first", "second"):
        Transcript(store, name).prompt("Hello").prompt(f"The {name} question").reply(f"The {name} answer")
    return dict(import_store(store).sessions.values_list("native_id", "pk"))


def new_store(api, kind, tmp_path):
    made = answer(api.call("POST", "/stores", {"kind": kind, "path": str(tmp_path / kind)}), 201)
    return Source.objects.get(pk=made["id"])


def save_copy(api, session_id, target):
    return answer(api.call("POST", f"/sessions/{session_id}/save-as", {"source_id": target.pk, "native_id": "x"}), 201)


def undo(api, written):
    return answer(api.call("POST", f"/changes/{written['change_id']}/undo"), 200)


def said(api, session):
    steps = api.items(f"/sessions/{session['id']}/steps")
    return [step["text"] for step in steps if step["kind"] in ("prompt", "reply")]


def is_archived(api, session):
    return api.get(f"/sessions/{session['id']}")["archived"]


def conversation(name):
    return ["Hello", f"The {name} question", f"The {name} answer"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_under_the_id_of_an_undone_copy_is_a_new_session(api, originals, tmp_path, kind):
    target = new_store(api, kind, tmp_path)
    first = save_copy(api, originals["first"], target)
    answer(api.call("POST", f"/sessions/{first['id']}/comments", {"body": "On the first"}), 201)
    undoing_first = undo(api, first)

    second = save_copy(api, originals["second"], target)

    assert (said(api, first), said(api, second)) == (conversation("first"), conversation("second"))
    assert (is_archived(api, first), is_archived(api, second)) == (True, False)
    assert api.items(f"/sessions/{second['id']}/comments") == []
    assert api.call("POST", f"/changes/{undoing_first['change_id']}/undo").status_code == 409

    undo(api, second)
    undo(api, undoing_first)

    assert (said(api, first), said(api, second)) == (conversation("first"), conversation("second"))
    assert (is_archived(api, first), is_archived(api, second)) == (False, True)
    assert target.sessions.count() == 2


def test_a_thread_copied_to_a_deleted_id_is_a_new_session(api, tmp_path):
    for name in ("x", "y"):
        write_lines(tmp_path / f"{name}.jsonl", line("c1", [user("Hello"), assistant(f"I am {name}")], thread=name))
    source = import_store(tmp_path, writable=True)
    old, other = ({"id": each.pk} for each in source.sessions.order_by("native_id"))
    (tmp_path / "x.jsonl").unlink()  # By the agent, and not synced yet.

    copy = answer(api.call("POST", f"/sessions/{other['id']}/copy", {"native_id": "x"}), 201)

    assert (said(api, old), said(api, copy)) == (["Hello", "I am x"], ["Hello", "I am y"])


def test_a_chat_from_a_backup_is_its_old_session_and_another_chat_is_not(api, typical):
    source = typical("arc-llama")
    before = dict(source.sessions.values_list("native_id", "pk"))
    restored, other, *_ = api.get("/chats/export", source_id=source.pk, exact=True)["chats"]
    answer(api.call("POST", "/chats/wipe", {"source_id": source.pk, "confirm": source.name}), 200)

    chats = [restored, {"id": other["id"], "title": "Another", "created_at": 1_790_000_000}]
    answer(api.call("POST", "/chats/import", {"source_id": source.pk, "chats": chats}), 200)

    now = dict(source.sessions.filter(archived=False).values_list("native_id", "pk"))
    assert now[restored["id"]] == before[restored["id"]]
    assert now[other["id"]] not in before.values()


def test_purging_the_earlier_session_leaves_the_later_one_alone(api, admin, originals, tmp_path):
    target = new_store(api, "arc-llama", tmp_path)
    first = save_copy(api, originals["first"], target)
    undo(api, first)
    second = save_copy(api, originals["second"], target)

    purge_session(target.sessions.get(pk=first["id"]), by=admin)
    answer(api.call("POST", f"/chats/{second['id']}/messages", {"role": "user", "content": "More"}), 201)
    sync_source(target)

    assert (said(api, second), is_archived(api, second)) == ([*conversation("second"), "More"], False)
