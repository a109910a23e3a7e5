"""Whatever the bytes, the outcome is sessions and proper problems, and every page still opens."""

import json
import random
from contextlib import suppress

import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.core.diffs import diff_rows
from apps.core.markdown import render_markdown
from apps.lib.errors import Invalid
from apps.lib.text import safe_text
from apps.push.messages import MACHINE_HEADER, VERSION, VERSION_HEADER
from apps.search.query import parse
from apps.sources.models import Source
from apps.stores.formats.arc_llama.exchange import chats_in_file, import_chats
from tests.faults.looking import look_around, open_all, overview_addresses, session_addresses
from tests.faults.mutating import LONG, ROUNDS, damage
from tests.formats.claude_code.writer import Transcript
from tests.formats.contract import Talk
from tests.formats.writers import writer_of
from tests.support.stores import import_store

QUERY_PIECES = [
    '"',
    "-",
    " ",
    ":",
    "*",
    "%",
    "_",
    "\\",
    "'",
    "(",
    "\0",
    "İ",
    "ß",
    "名前",
    "first",
    "OR",
    "NEAR",
    "9" * 30,
]
QUERY_PIECES += [f"{name}:" for name in ("tool", "model", "project", "after", "before", "in", "is", "source", "tag")]
TEXT_PIECES = ["@@ -1,2 +3 @@", *"\n\r+- \\|`[]()<>\"'=:\0\x1b", "```js\n", "![", "<script>"]
TEXT_PIECES += ["token", "--key", "a://", "@", "x1"]


def test_the_latest_time_with_the_largest_figures_still_adds_up(store, signed_in):
    transcript = Transcript(store, cwd="/shop").prompt("Go", timestamp="1970-01-01T00:00:01Z")
    for _ in range(3):
        usage = dict.fromkeys(["input_tokens", "output_tokens", "cache_read_input_tokens"], 10**13)
        transcript.call("Write", {"file_path": LONG, "content": "x"}, usage=usage, timestamp="2999-12-31T23:59:59Z")
    session = import_store(store).sessions.get()

    assert (session.output_tokens, session.ended_at.year, session.files_changed) == (3 * 10**13, 2999, 1)
    open_all(signed_in, [*session_addresses(session), *overview_addresses()])


def test_no_search_is_an_error(store, api):
    Transcript(store).prompt("first 名前")
    session = import_store(store).sessions.get()

    @settings(max_examples=25 * ROUNDS)
    @given(st.lists(st.sampled_from(QUERY_PIECES) | st.text(max_size=3), max_size=8).map("".join))
    def check(typed):
        assert len(parse(typed * 300).parts) <= 32
        assert {item["session_id"] for item in api.get("/search", q=typed)["items"]} <= {session.pk}

    check()


@settings(max_examples=150 * ROUNDS)
@given(st.lists(st.sampled_from(TEXT_PIECES), max_size=30).map("".join))
def test_any_text_is_masked_and_shown_as_markdown_or_as_a_diff(text):
    assert not {"\0", "\x1b"} & set(safe_text(text))
    assert "<script" not in render_markdown(text)
    assert len(diff_rows(text)) <= text.count("\n") + 1


def test_a_damaged_upload_of_chats_is_refused_or_every_entry_is_accounted_for(tmp_path):
    rng, imported = random.Random(1), 0
    [chat] = map(json.loads, writer_of("arc-llama").files(Talk("a", ["first", "second"], title="Named")).values())
    whole = json.dumps({"chats": [chat | {"folder": "Work"}, chat | {"id": "b"}]}).encode()

    for _ in range(200 * ROUNDS):
        with suppress(Invalid):
            entries = chats_in_file(damage(whole, rng))
            summary = import_chats(tmp_path, entries).result
            assert summary.imported + summary.skipped + summary.errors == len(entries)
            imported += summary.imported

    assert imported > 100


def test_a_damaged_push_is_stored_or_refused(api, signed_in):
    rng, route = random.Random(1), f"/api/v1/push/sources/{'a' * 32}"
    steps = [
        {"key": "p", "kind": "prompt", "text": "Go", "at": 1},
        {"key": "c", "kind": "call", "name": "Edit", "arguments": {"path": "a"}, "output": "ok", "request": "r"},
    ]
    record = {"native_id": "s", "path": "s", "title": "T", "steps": steps, "requests": [{"key": "r", "tokens": [1, 2]}]}

    def send(method, path, data):
        headers = {VERSION_HEADER: str(VERSION), MACHINE_HEADER: "d" * 32}
        return api.client.generic(method, path, zstandard.compress(data), headers=headers)

    def push(number, spoil):
        item = {"alias": f"{number:032}", "mark": "c" * 32, "record": record | {"native_id": f"s{number}"}}
        item |= {"steps": [[1, False, True], [2, False, True]], "checkpoints": [], "active_at": 1}
        return send("POST", f"{route}/sessions", spoil(json.dumps({"items": [item]}).encode())).status_code

    send("PUT", "/api/v1/push/machine", b'{"name": "laptop", "version": "1"}')
    send("PUT", route, b'{"kind": "codex", "visibility": "team", "path": "/codex"}')
    accepted = push(0, bytes)
    statuses = {push(number, lambda data: damage(data, rng)) for number in range(1, 60 * ROUNDS)}

    assert accepted < 300
    assert {accepted, 422} <= statuses <= {accepted, 409, 413, 422}
    look_around(signed_in, Source.objects.get(), rng)
