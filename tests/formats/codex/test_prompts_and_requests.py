import pytest

from apps.stores.reading.keys import Keys
from tests.formats.codex.writer import Rollout
from tests.support.readers import read_store


def read(root):
    sessions, _ = read_store("codex", root)
    return sessions["t1"]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (
            "\n# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nMatch it\n",
            [
                ("context", "Attachments", "# Files mentioned by the user:\n\n## a.png: /a.png"),
                ("prompt", "", "Match it"),
            ],
        ),
        ("Why is this here?\n## My request: x", [("prompt", "", "Why is this here?\n## My request: x")]),
        (
            '<hook_prompt hook_run_id="stop:0:/h">Lint &amp; fix</hook_prompt>',
            [("context", "Hook: Stop", "Lint & fix")],
        ),
        (
            "<user_shell_command>\n<command>\nls\n</command>\n<result>\na.py\n</result>\n</user_shell_command>",
            [("command", "", "! ls"), ("context", "Shell output", "a.py")],
        ),
        (
            "Warning: apply_patch was requested via shell.",
            [("context", "Warning", "Warning: apply_patch was requested via shell.")],
        ),
    ],
)
def test_only_what_a_person_typed_is_a_prompt(tmp_path, text, parts):
    Rollout(tmp_path).says("user", text)

    assert [(step.kind, step.name, step.text) for step in read(tmp_path).steps] == parts


def test_a_step_that_is_unwrapped_has_the_key_of_its_whole_text(tmp_path):
    prompt = "# Files mentioned by the user:\n## My request for Codex:\nMatch it"
    plan = "<proposed_plan>\n# Split carts\n</proposed_plan>"
    Rollout(tmp_path).turn("u1", prompt).says("assistant", plan)

    _, asked, planned = read(tmp_path).steps

    assert (asked.key, planned.key) == (Keys().of("prompt", "u1", prompt), Keys().of("reply", "u1", plan))
    assert planned.text == "# Split carts\n"


def test_a_tier_holds_until_the_settings_change(tmp_path):
    rollout = Rollout(tmp_path).event("thread_settings_applied", thread_settings={"service_tier": "fast"})
    rollout.turn("u1", "One").reply("A", 1).turn("u2", "Two").reply("B", 2)
    rollout.event("thread_settings_applied", thread_settings={}).turn("u3", "Three").reply("C", 3)

    assert [request.tier for request in read(tmp_path).requests] == ["priority", "priority", ""]


def test_searches_are_billed_and_opening_a_page_is_not(tmp_path):
    rollout = Rollout(tmp_path).turn("u1", "Look it up")
    for action in ({"type": "search", "query": "a"}, {"type": "open_page"}, {"type": "search", "query": "b"}):
        rollout.item("web_search_call", status="completed", action=action)
    rollout.reply("Found", 10).reply("More", 20)

    assert [request.web_searches for request in read(tmp_path).requests] == [2, 0]


def test_output_that_follows_its_usage_belongs_to_that_request(tmp_path):
    rollout = Rollout(tmp_path).turn("u1", "Go").count(10).call("c1").output("c1")
    rollout.line("turn_context", turn_id="u1").count(20).says("assistant", "Done")

    session = read(tmp_path)

    assert [(request.tokens.input, request.duration_ms) for request in session.requests] == [(10, 2000), (20, 1000)]
    assert [step.request for step in session.steps] == [None, "1", "2"]
