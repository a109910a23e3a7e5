from importlib import import_module

import pytest
from django.apps import apps

from apps.sessions.models import Session
from apps.usage.models import ToolError

EDITS = [("Edit", {"file_path": "tax.py", "old_string": text, "new_string": "x"}) for text in "abc"]
SCRIPTS = [("Bash", {"command": f"python - <<EOF\nprint({number})\nEOF"}) for number in range(3)]
QUERIES = [("mcp__db__query", {"table": "orders", "where": {"id": number}}) for number in range(3)]
TOOLS = [(name, {"pattern": "tax"}) for name in ("Grep", "Glob", "Grep")]
UNRECORDED = [("Bash", None)] * 3
MASKED = [("Bash", {"command": f"PGPASSWORD=tr1al-pa55w0rd-{letter} psql"}) for letter in "abc"]
RETRIES = [("Bash", {"command": "make", "timeout": 5})] * 2 + [("Bash", {"timeout": 5, "command": "make"})]


def fail(chat, calls):
    chat.prompt("Go")
    for name, arguments in calls:
        chat.call(name, arguments, "It broke", failed=True)


def said_of(session, client, api):
    """What the transcript, the list's signal and the day's explanation each make of it."""
    [cause] = api.get("/usage/days/2026-09-01")["sessions"]
    return (
        'class="fold repeats"' in client.get(session.get_absolute_url()).text,
        bool(api.items("/sessions", signal="repeated_failures")),
        [reason["text"] for reason in cause["reasons"]],
    )


@pytest.mark.parametrize("calls", [EDITS, SCRIPTS, QUERIES, TOOLS, UNRECORDED, MASKED])
def test_different_calls_that_fail_are_no_repeats(chat, imported, signed_in, api, calls):
    fail(chat, calls)
    session = imported()

    assert said_of(session, signed_in, api) == (False, False, [])
    assert session.tool_errors == 3


def test_the_same_arguments_in_any_order_are_a_repeat_across_syncs(chat, imported, signed_in, api):
    fail(chat, [*SCRIPTS, *RETRIES[:2]])
    imported()
    chat.call(*RETRIES[2], "It broke again", failed=True)

    assert said_of(imported(), signed_in, api) == (True, True, ["same Bash call failed 3×"])


def test_the_upgrade_corrects_stored_sessions_without_their_files(chat, imported, api):
    fail(chat, [*EDITS, *EDITS[:1]])
    imported()
    right = list(ToolError.objects.order_by("pk").values_list("call_digest"))
    ToolError.objects.update(call_digest=None)
    Session.objects.update(repeated_failures=4)

    import_module("apps.usage.migrations.0002_same_call").tell_calls_apart(apps, None)

    assert Session.objects.get().repeated_failures == 2
    assert list(ToolError.objects.order_by("pk").values_list("call_digest")) == right
