"""Forks, subagents and titles in other files give the same result in whatever order they arrive."""

import json
from itertools import permutations

import pytest

from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import append, import_store

pytestmark = pytest.mark.django_db


def fork(original, native_id):
    copy = Transcript(original.path.parents[2], native_id, start=original.now)
    for line in map(json.loads, original.path.read_text().splitlines()):
        owner = {"requestSessionId": line.get("requestSessionId", original.native_id)}
        append(copy.path, json.dumps({**line, **owner, "sessionId": native_id}) + "\n")
    return copy.prompt(f"Only in {native_id}").reply("Done")


def arrive(store, paths):
    held = {path: path.read_bytes() for path in paths}
    for path in paths[1:]:
        path.unlink()
    source = import_store(store)
    for path in paths[1:]:
        path.write_bytes(held[path])
        sync_source(source)
    return source


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_shared_history_counts_once_for_the_original(store, order):
    original = Transcript(store, "z").prompt("Plan").call("Read", {}).reply("Planned")
    child = fork(original, "m")
    grandchild = fork(child, "a")
    original.prompt("Much later", seconds=9999).reply("Still mine")

    source = arrive(store, [(original, child, grandchild)[number].path for number in order])

    figures = {each.native_id: (each.prompts, each.tool_calls, each.output_tokens) for each in source.sessions.all()}
    assert figures == {"z": (2, 1, 15), "m": (1, 0, 5), "a": (1, 0, 5)}


def test_the_same_transcript_in_two_stores_counts_in_each(store, tmp_path):
    for root in (store, tmp_path / "laptop"):
        Transcript(root).prompt("Plan").reply("Planned")

    assert [import_store(root).sessions.get().output_tokens for root in (store, tmp_path / "laptop")] == [5, 5]


@pytest.mark.parametrize("parent_first", [True, False])
def test_a_subagent_folds_into_its_parent_and_its_cost(store, parent_first):
    parent = Transcript(store, "parent").prompt("Delegate").reply("Delegated", costUSD=0.25)
    child = Transcript(store, "agent-1").prompt("Look", sessionId="parent").reply("Looked", costUSD=0.5)

    source = arrive(store, [parent.path, child.path] if parent_first else [child.path, parent.path])

    top = source.sessions.top_level().get()
    assert (top.native_id, top.subagent_count) == ("parent", 1)
    assert (top.recorded_cost_microdollars, top.total_cost_microdollars) == (250_000, 750_000)


def test_two_subagents_that_name_each_other_do_not_loop(store):
    Transcript(store, "agent-1").prompt("One", sessionId="agent-2")
    Transcript(store, "agent-2").prompt("Two", sessionId="agent-1")

    assert import_store(store).sessions.top_level().get().subagent_count == 1


@pytest.mark.parametrize("title_first", [True, False])
def test_a_summary_in_another_file_titles_the_session_until_it_gets_its_own(store, title_first):
    titled = Transcript(store, "titled").prompt("List the couriers").reply("Three")
    other = Transcript(store, "other").line("summary", summary="Couriers", leafUuid=titled.last_uuid).prompt("Next")

    source = arrive(store, [other.path, titled.path] if title_first else [titled.path, other.path])
    assert dict(source.sessions.values_list("native_id", "native_title")) == {"titled": "Couriers", "other": None}

    titled.line("custom-title", customTitle="My own")
    sync_source(source)
    assert source.sessions.get(native_id="titled").title == "My own"
