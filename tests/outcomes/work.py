"""Writes the steps of a session that edits, checks and commits."""

from tests.formats.claude_code.writer import Transcript

PASSING = "===== 5 passed in 0.12s ====="
FAILING = "FAILED tests/test_tax.py::test_total - assert 10.01 == 10.0\n===== 1 failed, 4 passed in 0.12s ====="
REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)


def run(transcript, command, output="", **options):
    return transcript.call("Bash", {"command": command}, output, **options)


def edit(transcript, path="/home/dev/shop/tax.py"):
    return transcript.call("Edit", {"file_path": path, "old_string": "a", "new_string": "b\nc"})


def whole_story(store, native_id="s1"):
    story = Transcript(store, native_id).prompt("Fix the rounding")
    run(story, "pytest -q | tail -2", FAILING, call_id=f"{native_id}-red")
    edit(story)
    run(story, "make integration-test", REFUSAL + "too slow, only <b>unit</b> tests", failed=True)
    run(story, "ruff check . && pytest -q", f"All checks passed!\n{PASSING}", call_id=f"{native_id}-green")
    story.reply("Totals are now rounded **once**.").prompt("Commit it and open a PR")
    run(
        story, "git commit -am 'Round once'", "[fix 1a2b3c4] Round once\n 1 file changed", call_id=f"{native_id}-commit"
    )
    run(story, "gh pr create --title 'Round once' --body ''", "https://github.com/acme/shop/pull/342")
    return story.reply("Opened it.")


def checks_of(api, session):
    return [(check["kind"], check["passed"]) for check in api.get(f"/sessions/{session.pk}/summary")["checks"]]


def outcome_of(api, session):
    return api.get(f"/sessions/{session.pk}")["outcome"]
