"""Which failures count, by what cured them, and which of them are one."""

import pytest

from apps.findings.evidence import telling
from apps.findings.listing import Row
from apps.findings.models import Occurrence
from apps.findings.prompts import prompt_for
from tests.findings.teams import Edit, Run, Team, noise

NAMES = ("cart", "tax", "stock")
PASSED = "3 passed in 1s"


@pytest.fixture
def team(db, tmp_path, monkeypatch):
    monkeypatch.setattr("apps.core.long_writes.PAUSE_S", 0)
    return Team(tmp_path)


def the_one_title(team, calls_of):
    for number, name in enumerate(NAMES):
        team.work([*noise(number), *calls_of(name)])
    [found] = team.findings()
    assert found.sessions == len(NAMES)
    return found.title


@pytest.mark.parametrize(
    ("line", "output", "cure", "cause"),
    [
        (
            "pytest",
            "E   ValueError: Missing staticfiles manifest entry for '{}.css'",
            "python manage.py collectstatic",
            "ValueError: Missing staticfiles manifest entry for …",
        ),
        (
            "npx tsc",
            "src/a.ts(3,10): error TS2305: Module '\"@prisma/client\"' has no exported member '{}'.",
            "npx prisma generate",
            "“error TS2305: Module '\"@prisma/client\"' has no exported member …”",
        ),
        (
            "pytest",
            "E   AssertionError: openapi.json is stale, run make schema",
            "make schema",
            "openapi.json is stale",
        ),
        ("npm test", "  ● renders {}\n\n    expect(received).toMatchSnapshot()", "npm test -- -u", "toMatchSnapshot"),
    ],
)
def test_a_failure_that_a_command_cures_is_a_finding(team, line, output, cure, cause):
    title = the_one_title(team, lambda name: [Run(line, output.format(name), 1), Run(cure), Run(line, PASSED)])

    assert cause in title


def test_a_distinctive_cause_is_one_finding_whichever_program_printed_it(team):
    lines = dict(zip(NAMES, ["pytest", "./deploy.sh", "tox -e py"], strict=True))

    title = the_one_title(team, lambda name: [Run(lines[name], "ERROR: fixtures bundle is out of date", 4)])

    assert title == "Several commands fail with “ERROR: fixtures bundle is out of date”"


@pytest.mark.parametrize(
    "error",
    [
        "ReferenceError: require is not defined in ES module scope, you can use import instead",
        'RuntimeError: Database access not allowed, use the "django_db" mark',
        "ImportError: cannot import name 'BaseSettings' from 'pydantic'",
    ],
)
def test_a_specific_error_is_a_finding_though_an_edit_cures_it(team, error):
    def calls(name):
        return [Run("pytest", f"FAILED tests/test_{name}.py::test_a - {error}", 1), Edit(), Run("pytest", PASSED)]

    assert the_one_title(team, calls) == f"Agents' code fails with “{error}”"


@pytest.mark.parametrize(
    ("error", "edit"),
    [
        ("AttributeError: 'NoneType' object has no attribute 'total'", Edit()),
        ("AssertionError: the total is not rounded to cents", Edit()),
        ("AssertionError: the total is not rounded to cents", Run("sed -i s/floor/round/ tax.py")),
    ],
)
def test_a_first_drafts_error_or_an_assertion_that_an_edit_cures_is_none(team, error, edit):
    for _ in NAMES:
        team.work([Run("pytest", f"E   {error}", 1), edit, Run("make fmt"), Run("pytest", PASSED)])

    assert team.findings() == []


def test_one_cause_is_one_finding_however_it_was_cured(team):
    cures = dict(zip(NAMES, [Edit(), Run("git config --unset commit.gpgSign"), Edit()], strict=True))
    output = "--- FAIL: TestPush (0.1s)\n    push_test.go:9: cannot sign the commit: disable commit.gpgSign\nFAIL"

    title = the_one_title(team, lambda name: [Run("go test ./...", output, 1), cures[name], Run("go test ./...", "ok")])

    assert "disable commit.gpgSign" in title


def test_an_error_behind_a_pipe_counts_unless_it_is_a_logs(team):
    calls = [
        Run("npm run gen 2>&1 | tail -5", "Error: schema registry lock is held"),
        Run("docker logs api | tail -5", "Error: the mail queue is full again"),
    ]

    assert the_one_title(team, lambda _: calls) == "`npm run gen` fails with “Error: schema registry lock is held”"


@pytest.mark.parametrize(
    ("line", "output", "cause"),
    [
        ("flagctl check", "error: flag {0} is not registered here", "“error: flag … is not registered here”"),
        ("ship {0}", "error: nobody owns {0} in this workspace", "“error: nobody owns … in this workspace”"),
        ("sed -i s/a/b/ {0}.py", 'sed: 1: "{0}.py": invalid command code {0[0]}', "invalid command code …”"),
    ],
)
def test_a_name_that_differs_parts_nothing_and_is_not_in_the_title(team, line, output, cause):
    assert the_one_title(team, lambda name: [Run(line.format(name), output.format(name), 1)]).endswith(cause)


@pytest.mark.parametrize(
    ("failed", "other_work", "same_work"),
    [
        ("go test ./cart", "go test ./tax", "go test ./..."),
        ("go test ./cart", "go test -c ./cart", "go test -v ./cart/..."),
        ("go test ./...", "go test -run '^$' ./...", "make test"),
        ("pytest tests/test_cart.py", "pytest -k rounding", "uv run pytest tests"),
        ("pip install httpx", "pip install rich", "uv pip install httpx"),
        ("git push", "git fetch", "git push origin fix"),
    ],
)
def test_what_worked_afterwards_is_the_same_work(team, failed, other_work, same_work):
    team.work([Run(failed, "dial tcp: connection refused", 1), Run(other_work, PASSED), Run(same_work, PASSED)])
    team.findings()

    [evidence] = telling(Occurrence.objects.all())

    assert evidence.worked == same_work


def test_a_prompt_gives_identical_examples_once(team):
    for _ in NAMES:
        team.work([Run("ship", "error: the lease is held", 1)])
    [found] = team.findings()

    assert prompt_for(Row.of(found), telling(Occurrence.objects.all()), []).count('"what"') == 1


def test_git_says_whether_a_checkout_was_of_a_branch(team):
    team.work([Run("git checkout ana/next.js", "Switched to branch 'ana/next.js'")])
    team.work([Run("git checkout web/next.js", "Updated 1 path from the index")])
    team.findings()

    assert [each.detail for each in Occurrence.objects.all()] == ["git checkout web/next.js"]
