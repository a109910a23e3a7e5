"""Each checkpoint repeats the messages before it, and not always letter for letter."""

import copy

import pytest

from apps.stores.records import Kind
from tests.formats.tinyagents.writer import assistant, line, result, user, write_lines
from tests.support.readers import read_store

THOUGHT = {"thinking": {"text": "Look first"}}
TALK = [user("Go"), assistant("On it", calls=["a"], id="r1"), result("a", "fine"), assistant("Done", id="r2")]


def read(folder, *states):
    lines = [line(f"c{n}", state, f"c{n - 1}" if n else None) for n, state in enumerate(states)]
    sessions, problems = read_store("tinyagents", write_lines(folder / "t.jsonl", *lines).parent)
    assert problems == []
    return sessions["t"]


def meaning(session):
    steps = [(step.kind, step.name, step.text, step.output, step.undone) for step in session.steps]
    return steps, [request.tokens for request in session.requests]


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda message, body: message.update(version=2),
        lambda message, body: body.update(trusted_verbatim=False, artifact=None),
        lambda message, body: body["content"][0].update(cache_control={"type": "ephemeral"}),
        lambda message, body: body["content"][0].update(thinking=None, json=None, image=None),
        lambda message, body: body.update(content=body["content"][0]["text"]),
        lambda message, body: [call.update(invalid=None) for call in body.get("tool_calls", [])],
        lambda message, body: body.get("usage", {}).update(cache_read_tokens=0, reasoning_tokens=0),
    ],
    ids=["beside the role", "in the body", "in a block", "null kinds", "plain text", "in a call", "in the usage"],
)
@pytest.mark.parametrize("changed", [{0}, {1}, {2, 3}, {0, 1, 2, 3}], ids=str)
def test_a_copy_that_is_spelled_another_way_is_the_same_message(tmp_path, rewrite, changed):
    clean = [TALK[:count] for count in range(1, 5)]
    states = [copy.deepcopy(state) for state in clean]
    for message in (message for number in changed for message in states[number]):
        rewrite(message, *message.values())

    assert meaning(read(tmp_path / "changed", *states)) == meaning(read(tmp_path / "clean", *clean))


@pytest.mark.parametrize("mark", ["id", "timestamp", "created_at"])
def test_the_same_words_said_again_are_not_taken_for_a_copy(tmp_path, mark):
    states = [
        [{"role": role, "content": "Hello", mark: str(turn)} for role in ("user", "assistant")] for turn in (1, 2)
    ]

    assert [step.kind for step in read(tmp_path, *states).steps].count(Kind.REPLY) == 2


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ({"content": [{"text": "Done", **THOUGHT}]}, ["Look first", "Done"]),
        ({"content": [{"type": "thinking", "thinking": "Look first"}]}, ["Look first"]),
        ({"content": {"text": "Done"}}, ["Done"]),
        ({"content": [{"audio": "a.wav"}]}, ['{"audio": "a.wav"}']),
        ({"parts": ["Done"]}, ['{"parts": ["Done"]}']),
    ],
)
def test_content_of_another_shape_is_not_lost(tmp_path, body, shown):
    assert [step.text for step in read(tmp_path, [{"assistant": body}]).steps] == shown


def test_a_running_total_counts_whatever_stands_beside_it(tmp_path):
    total = {"calls": 2, "usage": {"input_tokens": 7, "output_tokens": 5}, "budget": 9}

    session = read(tmp_path, {"spent": total})

    assert [(each.tokens.input, each.tokens.output) for each in session.requests] == [(7, 5)]
    assert '"budget": 9' in session.steps[0].text
