import pytest

from apps.outcomes.jobs import refresh_outcomes
from tests.formats.claude_code.writer import Transcript
from tests.outcomes.work import outcome_of, run
from tests.support.pages import words_of


def test_stored_sessions_follow_a_command_being_named_and_removed(api, store, synced):
    run(Transcript(store).prompt("Check it"), "./gate.sh fast --all", "2 gates shut", failed=True)
    session = synced()
    assert outcome_of(api, session)["tests"] is None

    named = api.call("POST", "/check-commands", {"command": "./gate.sh fast", "kind": "test"}).json()
    refresh_outcomes.drain()
    assert outcome_of(api, session)["tests"] == "failed"
    assert [(each["command"], each["added_by"]) for each in api.items("/check-commands")] == [
        ("./gate.sh fast", "admin")
    ]

    assert api.call("DELETE", f"/check-commands/{named['id']}").status_code == 204
    refresh_outcomes.drain()
    assert outcome_of(api, session)["tests"] is None
    logged = [(entry["action"], entry["target"]) for entry in api.items("/audit", action="check_command.")]
    assert logged == [("check_command.remove", "./gate.sh fast"), ("check_command.add", "./gate.sh fast")]


@pytest.mark.parametrize("command", ["", "a | b", "a\nb", "a\x00", "*", "x" * 201, "gate --password=hunter2hunter2"])
def test_what_is_not_one_plain_command_is_refused(api, command):
    assert api.call("POST", "/check-commands", {"command": command, "kind": "test"}).status_code == 422
    assert api.items("/check-commands") == []


def test_the_settings_tab_adds_a_command_once(signed_in):
    sent = {"command": "./gate.sh '<all>'", "kind": "lint"}

    assert "./gate.sh '<all>' Lint admin" in words_of(signed_in.post("/settings/checks/add/", sent, follow=True).text)
    again = signed_in.post("/settings/checks/add/", sent)
    assert again.status_code == 422
    assert "is a check of that kind already" in again.text
