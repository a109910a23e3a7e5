import pytest

from tests.formats.claude_code.writer import Transcript
from tests.outcomes.work import FAILING, PASSING, edit, outcome_of, run
from tests.support.pages import words_of

VITEST = "Test Files  1 passed (1)\nTests  3 passed (3)"
GO_OK = "ok  \texample.com/shop/tax\t0.2s"
GO_FAIL = "FAIL\texample.com/shop/tax\t0.2s"


@pytest.mark.parametrize(
    ("failed", "failure", "later", "output", "still_fails"),
    [
        ("pytest", FAILING, "cd web && npx vitest run", VITEST, True),
        ("pytest", FAILING, "cd web && npm test", "", True),
        ("pytest", FAILING, "make test-web", VITEST, True),
        ("ruff check", "Found 1 error.", "ruff format --check", "", True),
        ("mise run lint", "1 issues:", "gofmt -l .", "", True),
        ("pytest", FAILING, "uv run pytest tests/test_tax.py", PASSING, False),
        ("go test ./tax", GO_FAIL, "mise run test", GO_OK, False),
        ("go test ./tax", GO_FAIL, "mise run test", "", False),
        ("make test", FAILING, "make test | tail -2", VITEST, False),
        ("mise run lint", "1 issues:", "golangci-lint run", "0 issues.", False),
    ],
)
def test_a_failure_stands_until_its_tool_runs_again(api, store, synced, failed, failure, later, output, still_fails):
    run(run(Transcript(store).prompt("Fix it"), failed, failure, failed=True), later, output)

    outcome = outcome_of(api, synced())

    assert outcome["checks_failing"] is still_fails
    assert (outcome["tests"] or outcome["lint"]) == ("failed" if still_fails else "passed")


@pytest.mark.parametrize(
    ("line", "outdates"),
    [
        ("cat > g.py <<'EOF'\nx = 1\nEOF", True),
        ("cat <<EOF | tee g.py\nx = 1\nEOF", True),
        ("python - <<'EOF'\nPath('g.py').write_text('x = 1')\nEOF", True),
        ("sed -i 's/a/b/' tax.py", True),
        ("sed -i '' -e 's/a/b/' /home/dev/shop/tax.py", True),
        ("git ls-files | xargs perl -pi -e 's/a/b/'", True),
        ("pytest; sed -i 's/a/b/' tax.py", True),
        ("sed -i 's/a/b/' tax.py && pytest", False),
        ("sed -n 1,9p tax.py", False),
        ("sed -i 's/a/b/' /tmp/notes.txt", False),
        ("cd /tmp && cat > g.py <<'EOF'\nx = 1\nEOF", False),
        ("cat > /tmp/g.py <<'EOF'\nname = 'tax.py'\nEOF", False),
        ("cd $SCRATCH && sed -i 's/a/b/' g.py", False),
        ("python - <<'EOF'\nprint(open('g.py').read())\nEOF", False),
        ("git commit -m \"$(cat <<'EOF'\nMove tax.py -> vat.py\nEOF\n)\"", False),
    ],
)
def test_a_shell_command_that_writes_to_the_project_outdates_a_check(api, store, synced, line, outdates):
    story = run(edit(Transcript(store).prompt("Fix it")), "pytest", PASSING)
    synced()
    run(story, line)

    assert outcome_of(api, synced())["edited_after_check"] is outdates


def test_an_edit_after_the_tests_shows_everywhere_though_a_linter_followed(api, signed_in, store, synced):
    run(edit(run(Transcript(store).prompt("Fix it"), "pytest", PASSING)), "ruff check .")
    session = synced()

    header = words_of(signed_in.get(session.get_absolute_url()).text)
    assert "tests passed lint passed edited after the last tests" in header
    assert "Fix it edited after the last tests" in words_of(signed_in.get("/").text)
    assert outcome_of(api, session)["edited_after_check"]
    assert [each["id"] for each in api.items("/sessions", edited_after_check="true")] == [session.pk]
