import json

import pytest

from apps.lib.secrets import MASK
from apps.upkeep import remasking
from apps.upkeep.models import Remasking
from tests.formats.claude_code.writer import Transcript
from tests.formats.codex.writer import Rollout
from tests.support.stores import import_store

SECRET = "Xk9" + "mQ81p0zRw4t"


def write_transcript(store):
    edit = {"filePath": "/app/.env", "oldString": f"{SECRET}a", "newString": f"{SECRET}b"}
    patch = [{"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": [f"-A={SECRET}a", f"+A={SECRET}b"]}]
    transcript = Transcript(store)
    transcript.prompt(f"Use DB_PASSWORD={SECRET}c so that {SECRET}c signs in")
    transcript.call("Bash", {"command": "printenv DB_PASSWORD"}, f"{SECRET}d\n", toolUseResult={"stdout": f"{SECRET}d"})
    transcript.call(
        "Edit",
        {"file_path": "/app/.env", "old_string": f"{SECRET}a", "new_string": f"{SECRET}b"},
        toolUseResult=edit | {"structuredPatch": patch},
    )
    transcript.call("Write", {"file_path": "/app/secrets/db_password.txt", "content": f"{SECRET}e\n"})
    transcript.call("mcp__web__type", {"element": "Password field", "text": f"{SECRET}f"})


def write_rollout(store):
    rollout = Rollout(store)
    rollout.turn("t1", "Go")
    rollout.call("c1", arguments={"cmd": "echo $API_KEY"})
    rollout.output("c1", f"Wall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n{SECRET}\n")


@pytest.mark.parametrize("write", [write_transcript, write_rollout])
def test_a_secret_that_only_its_call_tells_of_is_on_no_page(write, store, signed_in, api):
    write(store)
    session = import_store(store).sessions.get()

    pages = [session.get_absolute_url() + page for page in ("", "raw/", "changes/")]
    for url in [*pages, f"/api/v1/sessions/{session.pk}/export?format=json"]:
        assert SECRET not in signed_in.get(url).getvalue().decode()
    for step in session.steps.filter(kind="call"):
        records = [json.loads(record["text"]) for record in api.items(f"/sessions/{session.pk}/steps/{step.key}/raw")]
        assert MASK in str(records)
        assert MASK not in [record[member] for record in records for member in ("type", "timestamp")]


def test_a_stored_call_is_masked_again_with_its_context(store, signed_in, monkeypatch):
    write_transcript(store)
    with monkeypatch.context() as earlier:
        earlier.setattr("apps.sessions.content.mask_call", lambda _, *parts: parts)
        session = import_store(store).sessions.get()
    export = f"/api/v1/sessions/{session.pk}/export?format=json"
    assert SECRET in signed_in.get(export).getvalue().decode()
    Remasking.objects.all().delete()

    remasking.remask_if_needed()

    assert SECRET not in signed_in.get(export).getvalue().decode()
