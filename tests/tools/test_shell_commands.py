import csv
import io

import pytest
from django.utils.html import strip_tags

from apps.sessions.models import Step
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."
CANCELLED = "<tool_use_error>Sibling tool call errored</tool_use_error>"


def run(chat, command, output="ok", **options):
    return chat.call("Bash", {"command": command}, output, **options)


def text_of(client, path, **query):
    return " ".join(strip_tags(client.get(path, query).text).split())


@pytest.fixture
def chat(store):
    chat = Transcript(store).prompt("Go")
    run(chat, "cd api && go test ./... | tail", seconds=30)
    run(chat, "go test ./tax", "Exit code 1\ntax.go:3:5: undefined: rate\nFAIL", failed=True, seconds=10)
    run(chat, "git add . && git commit -m 'go test' && git push", seconds=5)
    return chat.call("Read", {"file_path": "a.go"}, seconds=5)


def test_each_shell_call_is_in_the_row_of_what_it_ran(api, signed_in, store, chat):
    import_store(store)

    commands = api.items("/tools/commands")
    file = csv.DictReader(io.StringIO(signed_in.get("/tools/commands/?format=csv").getvalue().decode("utf-8-sig")))

    assert [(each["name"], each["calls"], each["errors"], each["total_ms"]) for each in commands] == [
        ("go test", 2, 1, 40_000),
        ("git commit + git push", 1, 0, 5_000),
    ]
    assert commands[0]["commonest_error"] == "tax.go:3:5: undefined: rate"
    assert [(row["command"], row["calls"]) for row in file] == [("go test", "2"), ("git commit + git push", "1")]
    assert [(tool["name"], tool["calls"]) for tool in api.items("/tools")] == [("Bash", 3), ("Read", 1)]


def test_the_page_names_the_command_and_leads_to_its_calls(api, signed_in, store, chat):
    import_store(store)

    assert (
        "Shell calls took the most time: ~45s, or 90% of all tool time. Of those, go test took the most: ~40s."
    ) in text_of(signed_in, "/tools/")
    assert "1 of 2 calls failed." in text_of(signed_in, "/tools/calls/", command="go test")
    assert [call["target"] for call in api.items("/tools/calls", command="go test", status="failed")] == [
        "go test ./tax"
    ]


def test_the_page_sums_up_the_commands_that_it_has_no_room_for(signed_in, store, chat):
    for letter in "abcdefghij":
        run(chat, f"make {letter}")
    import_store(store)

    assert "2 other commands in 2 calls took ~2.0s" in text_of(signed_in, "/tools/")
    assert len(signed_in.get("/tools/commands/").context["table"].rows) == 12


def test_commands_of_a_totals_only_source_are_counted_and_not_named(api, reviewer, store, chat):
    import_store(store, owner=reviewer, visibility="totals")

    assert [(each["name"], each["calls"]) for each in api.items("/tools/commands")] == [("", 3)]
    assert api.items("/tools/calls", command="go test") == api.items("/tools/calls", command="") == []


def test_denied_and_cancelled_calls_are_no_failures_and_take_no_time(api, signed_in, store, chat):
    run(chat, "go test ./...", REFUSAL, failed=True, seconds=900)
    run(chat, "go test ./...", CANCELLED, failed=True, seconds=60)
    session = import_store(store).sessions.get()

    tests = api.items("/tools/commands")[0]

    assert (tests["calls"], tests["errors"], tests["denials"]) == (4, 1, 1)
    assert (tests["failure_rate"], tests["total_ms"]) == (0.5, 40_000)
    assert (session.tool_errors, session.tool_denials, session.ended_in_error) == (1, 1, False)
    assert len(api.items("/tools/calls", status="failed")) == len(api.items("/tools/calls", status="denied")) == 1
    assert "go test alone was refused, with 1 denial." in text_of(signed_in, "/tools/")


def test_the_command_and_the_cause_are_taken_from_masked_text(db, store):
    token = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
    run(Transcript(store).prompt("Go"), f"npm run {token}", f"Missing script: {token}", failed=True)
    import_store(store)

    step = Step.objects.get(kind="call")

    assert (step.command, step.cause) == ("npm run", "Missing script: [masked]")
