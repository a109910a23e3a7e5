import random

import pytest

from apps.lib.packing import unpack
from apps.lib.writing import Change
from apps.sources.models import Write
from apps.sources.undo_data import keep
from tests.support.writable import answer, files_of


def noise(seed):
    return random.Random(seed).randbytes(1000).hex()


def undo_latest(api, source):
    answer(api.call("POST", f"/changes/{source.writes.latest('pk').pk}/undo"), 200)


def test_any_old_file_comes_back_from_the_new_one():
    rng = random.Random(1)
    parts = [b"\n", b"\r", b"\x00", b"short", b"a line that is worth finding\n", b"another such line, left open"]
    for _ in range(2000):
        old, new = (b"".join(rng.choices(parts, k=rng.randrange(9))) for _ in range(2))
        assert keep(Change("a", old, new), None, whole=False).old_bytes(new) == old
        assert keep(Change("a", old, new), None, whole=True).old_bytes() == old


@pytest.mark.parametrize("kind", ["tinyagents", "arc-llama"])
def test_adding_to_a_long_file_keeps_little_and_can_be_undone(api, typical, kind):
    source = typical(kind)
    chat = source.sessions.earliest("pk").pk
    for number in range(5):
        before = files_of(source)
        if kind == "tinyagents":
            route, body = f"/sources/{source.pk}/checkpoints", {"thread_id": "t", "checkpoint_id": f"c{number}"}
            answer(api.call("POST", route, body | {"state": noise(number)}), 201)
        else:
            answer(api.call("POST", f"/chats/{chat}/messages", {"role": "user", "content": noise(number)}), 201)

    assert len(unpack(Write.objects.latest("pk").changes)) < 600
    undo_latest(api, source)
    assert files_of(source) == before


def test_a_purge_finds_what_was_kept_of_a_chat_before_it_moved(api, typical):
    source = typical("arc-llama")
    chat = source.sessions.earliest("pk")
    imported = {"chats": [{"id": chat.native_id, "title": "Other", "messages": []}], "overwrite": True}
    answer(api.call("POST", "/chats/import", imported | {"source_id": source.pk}), 200)
    for folder in ("one", "two"):
        answer(api.call("PATCH", f"/chats/{chat.pk}", {"folder": folder}), 200)
    assert Write.objects.count() == 3

    answer(api.call("POST", f"/sessions/{chat.pk}/purge"), 200)

    assert not Write.objects.exists()


def test_a_wipe_can_be_undone_for_the_chats_that_were_not_purged_since(api, typical):
    source = typical("arc-llama")
    before, chat = files_of(source), source.sessions.earliest("pk")
    answer(api.call("POST", "/chats/wipe", {"source_id": source.pk, "confirm": source.name}), 200)

    answer(api.call("POST", f"/sessions/{chat.pk}/purge"), 200)
    undo_latest(api, source)

    assert files_of(source) == {path: data for path, data in before.items() if path != chat.path}
