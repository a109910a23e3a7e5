"""One mistake among noise, in three formats: found first, marked fixed, and back."""

import json
from datetime import timedelta

from apps.accounts.people import add_user
from tests.findings.planted import later, missing
from tests.formats.claude_code.writer import START, Transcript
from tests.formats.codex.writer import Rollout
from tests.support.stores import append, import_store

MISTAKE = [("pytest tests/test_{word}.py", missing("pytest"), True), ("uv run pytest", "4 passed", False)]
NOISE = [
    ("uv run pytest tests/test_{word}.py", "FAILED tests/test_{word}.py::test_{word} - assert 1 == 2\n1 failed", True),
    ("uv run pytest tests/test_{word}.py", "1 passed", False),
    ("grep -r {word} src", "", True),
    ("rm -rf build", "", False),
    ("./{word}.sh", "{word}: the {word} service refused the request", True),
]
WORDS = ["carts", "taxes", "refunds", "coupons", "invoices", "stock", "orders", "returns", "labels"]


def claude_code(root, name, start, calls):
    talk = Transcript(root, name, start=start).prompt(f"Work on {name}")
    for command, output, failed in calls:
        talk.call("Bash", {"command": command}, output, failed=failed)


def codex(root, name, start, calls):
    rollout = Rollout(root, name, minute=(start - START) / timedelta(minutes=1)).turn(name, f"Work on {name}")
    for number, (command, output, failed) in enumerate(calls):
        rollout.call(f"{name}-{number}", arguments={"cmd": command})
        rollout.output(f"{name}-{number}", f"Process exited with code {int(failed)}\nOutput:\n{output}")


def gemini_cli(root, name, start, calls):
    lines = [
        {"sessionId": name, "projectHash": "ab", "startTime": start.isoformat()},
        {"id": name, "type": "user", "timestamp": start.isoformat(), "content": f"Work on {name}"},
    ]
    for number, (command, output, failed) in enumerate(calls, start=1):
        response = {"error" if failed else "output": output}
        call = {"id": f"{name}-call-{number}", "name": "run_shell_command", "args": {"command": command}}
        call |= {"status": "error" if failed else "success", "result": [{"functionResponse": {"response": response}}]}
        at = (start + timedelta(seconds=number)).isoformat()
        lines.append({"id": f"{name}-{number}", "type": "gemini", "timestamp": at, "toolCalls": [call]})
    append(root / f"tmp/shop/chats/session-{name}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


WRITERS = [claude_code, codex, gemini_cli]


def write(writer, folder, word, calls, start=START):
    filled = [(command.format(word=word), output.format(word=word), failed) for command, output, failed in calls]
    writer(folder / writer.__name__, word, start, filled)


def test_a_mistake_among_noise_is_found_fixed_and_comes_back(tmp_path, api):
    words = iter(WORDS)
    for writer in WRITERS:
        for calls in (NOISE, NOISE[:2] + MISTAKE + NOISE[2:], NOISE[2:]):
            write(writer, tmp_path, next(words), calls)
        import_store(tmp_path / writer.__name__, owner=add_user(writer.__name__, "reviewer"), visibility="team")
    api.call("POST", "/sync")

    [found] = api.items("/findings")
    route = f"/findings/{found['id']}"
    assert "pytest" in found["title"]
    assert (found["kind"], found["state"]) == ("failure", "open")
    assert (found["sessions"], found["people"], found["occurrences"]) == (3, 3, 3)
    for occurrence in api.items(f"{route}/occurrences"):
        statuses = {step["key"]: step["status"] for step in api.items(f"/sessions/{occurrence['session_id']}/steps")}
        assert (statuses[occurrence["step_key"]], statuses[occurrence["recovery_step_key"]]) == ("failed", "ok")

    assert api.call("PATCH", route, {"state": "fixed"}).json()["state"] == "fixed"
    write(gemini_cli, tmp_path, "late", MISTAKE)  # An old session that arrives only now.
    write(claude_code, tmp_path, "clean", NOISE, later())
    api.call("POST", "/sync")
    assert (api.get(route)["state"], api.get(route)["sessions"]) == ("fixed", 4)

    write(codex, tmp_path, "again", MISTAKE, later())
    api.call("POST", "/sync")
    [back] = api.items("/findings", state="came_back")
    assert (back["id"], back["sessions"]) == (found["id"], 5)
