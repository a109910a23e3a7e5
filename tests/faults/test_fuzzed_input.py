"""Whatever the bytes, the outcome is sessions and proper problems, and every page still opens."""

import itertools
import json
import random
from contextlib import suppress

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.configfiles.draft import Draft
from apps.configfiles.reading import read_configs
from apps.configs.models import Entry
from apps.core.diffs import diff_rows
from apps.core.markdown import render_markdown
from apps.lib.errors import Invalid
from apps.lib.text import safe_text
from apps.push.messages import VERSION, VERSION_HEADER
from apps.search.query import parse
from apps.sources.models import Source
from apps.stores.discovery import Store, find_stores
from apps.stores.formats.arc_llama.exchange import chats_in_file, import_chats
from apps.stores.registry import FORMATS
from apps.sync.adding import add_source
from apps.sync.run import sync_source
from tests.faults.looking import assert_only_proper_problems, open_all, overview_addresses, session_addresses
from tests.faults.mutating import LONG, ROUNDS, damaged_bytes, damaged_values
from tests.faults.stores import CONFIGS, WRITERS, Talk, opencode_database
from tests.formats.claude_code.writer import Transcript
from tests.support.samples import CASES
from tests.support.stores import append, import_store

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


def damage(data, rng):
    return (damaged_bytes if rng.random() < 0.3 else damaged_values)(data, rng)


def look_around(client, source, rng):
    assert_only_proper_problems(source)
    sessions = list(source.sessions.order_by("native_id"))
    addresses = [address for session in sessions for address in session_addresses(session)]
    open_all(client, [*rng.sample(addresses, min(4, len(addresses))), rng.choice(overview_addresses())])


@pytest.mark.parametrize("case", CASES)
def test_a_damaged_store_syncs_and_shows(case, sample, signed_in):
    root, rng = sample(case), random.Random(case)
    [store] = find_stores(root)
    source = add_source(store)
    originals = {path: path.read_bytes() for path in sorted(root.rglob("*")) if path.is_file()}

    for _ in range(ROUNDS):
        for path, data in originals.items():
            path.write_bytes(damage(data, rng) if rng.random() < 0.8 else data)
        find_stores(root)
        look_around(signed_in, sync_source(source).source, rng)


def test_a_damaged_opencode_database_syncs_and_shows(tmp_path, signed_in):
    rng = random.Random(1)
    state = {"status": "completed", "input": {"filePath": "a"}, "output": "ok", "time": {"start": 1, "end": 2}}
    parts = [
        {"type": "text", "text": "Done"},
        {"type": "tool", "tool": "edit", "state": state | {"metadata": {"exit": 0}}},
    ]
    reply = {"role": "assistant", "modelID": "m", "cost": 0.1, "tokens": {"input": 1, "cache": {"read": 2}}}

    def spoiled(value):
        return damage(json.dumps(value).encode(), rng)

    database = opencode_database(tmp_path, [(spoiled(reply), [*map(spoiled, parts)]) for _ in range(60 * ROUNDS)])
    source, whole = import_store(tmp_path), database.read_bytes()
    look_around(signed_in, source, rng)
    for _ in range(3 * ROUNDS):
        database.write_bytes(damaged_bytes(whole, rng))
        assert_only_proper_problems(sync_source(source).source)
    assert source.sessions.get(native_id="ses_1").step_count > 60


def test_awkward_ids_and_titles_are_stored(folder, kind, signed_in):
    for number, ending in enumerate([LONG, f"{LONG}2", "\0", "\ud800"]):
        name, awkward = f"name{number}", json.dumps(ending)[1:-1].encode()
        for path, data in WRITERS[kind](Talk(name, ["first"], title=name, tokens=10**13)).items():
            append(folder.root / path, data.replace(name.encode(), name.encode() + awkward))

    assert_only_proper_problems(folder.sync().source)
    assert folder.source.sessions.filter(prompts=1).count() == 4 or kind == "opencode"
    open_all(signed_in, ["/", "/api/v1/sessions"])


def test_the_latest_time_with_the_largest_figures_still_adds_up(store, signed_in):
    transcript = Transcript(store, cwd="/shop").prompt("Go", timestamp="1970-01-01T00:00:01Z")
    for _ in range(3):
        usage = dict.fromkeys(["input_tokens", "output_tokens", "cache_read_input_tokens"], 10**13)
        transcript.call("Write", {"file_path": LONG, "content": "x"}, usage=usage, timestamp="2999-12-31T23:59:59Z")
    session = import_store(store).sessions.get()

    assert (session.output_tokens, session.ended_at.year, session.files_changed) == (3 * 10**13, 2999, 1)
    open_all(signed_in, [*session_addresses(session), *overview_addresses()])


@pytest.mark.parametrize("kind", CONFIGS)
def test_damaged_configs_give_entries_or_problems(kind, tmp_path, signed_in):
    rng, source = random.Random(kind), add_source(Store(kind, tmp_path), writable=True)
    readable = itertools.count()
    for _ in range(40 * ROUNDS):
        for path, text in CONFIGS[kind].items():
            (tmp_path / path).unlink(missing_ok=True)
            append(tmp_path / path, damage(text.encode(), rng))
        inventory = read_configs(Draft(FORMATS[kind].configs, tmp_path))
        assert all(problem.path and problem.cause for problem in inventory.problems)
        if inventory.entries and next(readable) % 5 == 0:
            sync_source(source)
            open_all(signed_in, [entry.get_absolute_url() for entry in Entry.objects.order_by("-pk")[:1]])
    open_all(signed_in, ["/configs/", "/sources/"])
    assert Entry.objects.exists()


@pytest.mark.parametrize("kind", ["claude-code"])
def test_no_search_is_an_error(folder, api):
    folder.write("a", ["first 名前"])
    session = folder.sync().session("a")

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
    [chat] = map(json.loads, WRITERS["arc-llama"](Talk("a", ["first", "second"], title="Named")).values())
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
        return api.client.generic(method, path, zstandard.compress(data), headers={VERSION_HEADER: str(VERSION)})

    def push(number, spoil):
        item = {"alias": f"{number:032}", "mark": "c" * 32, "record": record | {"native_id": f"s{number}"}}
        item |= {"steps": [[1, False, True], [2, False, True]], "checkpoints": [], "active_at": 1}
        return send("POST", f"{route}/sessions", spoil(json.dumps({"items": [item]}).encode())).status_code

    send("PUT", route, b'{"machine": "laptop", "kind": "codex", "visibility": "team", "path": "/codex"}')
    accepted = push(0, bytes)
    statuses = {push(number, lambda data: damage(data, rng)) for number in range(1, 60 * ROUNDS)}

    assert accepted < 300
    assert {accepted, 422} <= statuses <= {accepted, 409, 413, 422}
    look_around(signed_in, Source.objects.get(), rng)
