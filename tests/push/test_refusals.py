import json

import httpx
import pytest
import zstandard

from apps.accounts.credentials import create_token
from apps.lib.errors import Refusal
from apps.push import messages
from apps.push.server import bodies
from apps.sessions.models import Body, Session
from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.stores import import_store

SOURCE = f"/api/v1/push/sources/{'a' * 32}"


def send(person, body, method="POST", route=f"{SOURCE}/sessions", version=messages.VERSION):
    data = body if isinstance(body, bytes) else zstandard.compress(json.dumps(body).encode())
    headers = {"Tracedesk-Push": str(version), "Tracedesk-Machine": "d" * 32}
    return Api(person).client.generic(method, route, data, headers=headers)


def offer(person, **changes):
    send(person, {"name": "laptop", "version": "1"}, "PUT", "/api/v1/push/machine")
    body = {"kind": "codex", "visibility": "team", "path": "/codex"}
    return send(person, body | changes, "PUT", SOURCE)


def piece(step=None, record=None, **changes):
    steps = [{"key": "k", "kind": "prompt", "text": "hello"} | (step or {})]
    record = {"native_id": "s", "path": "s.jsonl", "steps": steps} | (record or {})
    whole = {"alias": "b" * 32, "mark": "c" * 32, "record": record, "steps": [[1, False, True]], "checkpoints": []}
    return {"items": [whole | {"active_at": 1} | changes]}


def test_a_viewer_cannot_push(laptop, viewer, monkeypatch):
    monkeypatch.setenv("TRACEDESK_TOKEN", create_token(viewer))

    with pytest.raises(Refusal, match="Viewers cannot push"):
        laptop.push()
    assert offer(viewer).status_code == send(viewer, piece()).status_code == 403


@pytest.mark.parametrize(("token", "message"), [("", "Set TRACEDESK_TOKEN"), ("tdk_0", "does not accept")])
def test_a_missing_or_wrong_token_is_named(laptop, monkeypatch, token, message):
    monkeypatch.setenv("TRACEDESK_TOKEN", token)

    with pytest.raises(Refusal, match=message):
        laptop.push()


def test_not_even_an_admin_can_write_to_anothers_source(reviewer, admin):
    offer(reviewer)

    assert send(admin, piece()).status_code == 404
    assert send(reviewer, piece()).status_code == 200


@pytest.mark.parametrize(
    ("version", "behind"), [(messages.VERSION + 1, "server"), *((old, "machine that pushes") for old in ("", 1, 2))]
)
def test_a_version_mismatch_says_what_to_upgrade(reviewer, version, behind):
    answer = send(reviewer, b"", "GET", "/api/v1/push/sources", version)  # What every version asks first.

    assert answer.status_code == 409
    assert answer.json()["detail"].endswith(f"Upgrade Tracedesk on the {behind}.")


def test_a_kind_of_store_that_the_server_lacks_says_to_upgrade_it(reviewer):
    assert "Upgrade Tracedesk on the server" in offer(reviewer, kind="newer").text


def test_a_server_without_the_route_is_said_to_need_upgrading(laptop):
    laptop.interfere = lambda request, forward: httpx.Response(404)

    with pytest.raises(Refusal, match="upgrade Tracedesk on the server"):
        laptop.push()


def test_oversized_and_over_inflating_bodies_get_413(reviewer, settings):
    packer = zstandard.ZstdCompressor().compressobj()
    bomb = b"".join(packer.compress(bytes(2**20)) for _ in range(1024)) + packer.flush()
    many_lists = zstandard.compress(b"[" + b"[]," * bodies.MAX_VALUES + b"[]]")

    assert send(reviewer, bomb).status_code == send(reviewer, many_lists).status_code == 413
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 50
    assert send(reviewer, piece()).status_code == 413


def test_brackets_in_text_do_not_count_as_lists(reviewer, monkeypatch):
    offer(reviewer)
    monkeypatch.setattr(bodies, "MAX_VALUES", 20)

    assert send(reviewer, piece({"text": '"{[' * 100})).status_code == 200


def test_a_session_that_is_too_large_holds_up_no_other(store, laptop, monkeypatch):
    monkeypatch.setattr(messages, "MAX_INFLATED_BYTES", 20_000)
    Transcript(store, "large").prompt("word " * 10_000)
    Transcript(store, "small").prompt("hello")
    import_store(store)

    with pytest.raises(Refusal, match="1 item could not be pushed"):
        laptop.push()

    assert "may inflate to at most" in laptop.warnings.getvalue()
    assert laptop.copy.sessions.get().native_id == "small"


@pytest.mark.parametrize(
    "body",
    [
        b"not zstd",
        zstandard.compress(b'{"items": [{"record": {"facts": {"a":' + b"[" * 100_000),
        piece({"key": "../x"}),
        piece({"kind": "new"}),
        piece({"at": 10**18}),
        piece({"duration_ms": -1}),
        piece({"depth": 2**15}),
        piece({"images": [{"media_type": "text/html", "data": ""}]}),
        piece(record={"path": "a\x00"}),
        piece(record={"native_id": "x" * 5000}),
        piece(record={"requests": [{"key": "r", "tokens": [2**63, 1]}]}),
        piece(record={"steps": [{"key": "k", "kind": "reply"}] * 2}, steps=[[1, False, True], [2, False, True]]),
        piece(steps=[]),
        piece(steps=[[2**63, False, True]]),
    ],
    ids=lambda body: "",
)
def test_a_record_that_no_reader_could_give_is_refused_whole(reviewer, body):
    offer(reviewer)

    assert send(reviewer, body).status_code == 422
    assert not Session.objects.exists()


def test_an_outline_that_names_steps_the_server_lacks_is_a_conflict(reviewer):
    offer(reviewer)

    assert send(reviewer, piece(steps=[[1, False, True], [2, False, False]])).status_code == 409


def test_the_server_masks_for_itself_and_keeps_no_text_of_a_totals_source(reviewer):
    offer(reviewer)
    send(reviewer, piece({"text": "sk-ant-api03-" + "a1B2" * 20}))
    assert "a1B2a1B2" not in Body.objects.get().content.text

    offer(reviewer, visibility="totals")
    send(reviewer, piece(record={"title": "hello", "cwd": "/hello"}))

    assert Body.objects.get().content.text == ""
    assert "hello" not in repr(list(Session.objects.values()))
    assert Source.objects.get().path != "/codex"
