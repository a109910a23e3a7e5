import pytest

from apps.findings.detectors.mistakes import Failure, mistakes_of
from apps.findings.detectors.wording import project_path
from apps.ingest.steps import StoredStep
from apps.lib.causes import cause_of
from apps.lib.shell import label_of
from apps.sessions.models import Session

SESSION = Session(cwd="/home/dev/shop", root="/home/dev/shop")


def mistakes(line, output, checks=(), tool="Bash"):
    command = label_of(line) if tool == "Bash" else ""
    columns = dict.fromkeys(StoredStep.__struct_fields__) | {"name": tool, "summary": line, "command": command}
    cause = cause_of(output, is_command=tool == "Bash")
    return mistakes_of(Failure(StoredStep(**columns), cause, frozenset(checks)), SESSION)


@pytest.mark.parametrize(
    ("line", "output", "title"),
    [
        ("go test", "zsh:1: command not found: go", "`go` is not found"),
        ("jq .", "'jq' is not recognized as an internal or external command,", "`jq` is not found"),
        ("node a.js", "Error: Cannot find module '@acme/ui'", "The module `@acme/ui` is missing"),
        ("sed -z p", "sed: illegal option -- z", "`sed` the option `-z`"),
        ("pytest --cov", "pytest: error: unrecognized arguments: --cov", "`pytest` the option `--cov`"),
        ("npm run lint", 'npm error Missing script: "lint"', "ask `npm` for `lint`"),
        ("make tests", "make: *** No rule to make target 'tests'.  Stop.", "ask `make` for `tests`"),
        ("cd web && ls", "bash: line 1: cd: web: No such file or directory", "change into `web`"),
        ("cd web && ls", "(eval):cd:1: no such file or directory: web", "change into `web`"),
        ("cargo test", "error: could not find `Cargo.toml` in `/home/ana`", "`cargo test` is run in the wrong folder"),
        ("./seed.sh", "KeyError: 'DATABASE_URL'", "`DATABASE_URL` is not set"),
        ("./seed.sh", "Error: SHOP_ENV environment variable is not set", "`SHOP_ENV` is not set"),
        ("psql", "psql: error: connection to server failed: Connection refused", "`psql` needs a service"),
        ("git commit -m x && git push", "error: commit subject must name a ticket", "`git commit` fails with"),
        ("./run.sh", "bash: ./run.sh: No such file or directory", "look for `run.sh`"),
        ("./bin/seed.sh", "bash: ./bin/seed.sh: Permission denied", "denied permission for `seed.sh`"),
        ("black --check .", "would reformat a.py\n\nOh no! 💥 💔 💥", "code that `black` would reformat"),
        ("curl shop.test", "503 down", "`curl` fails with “503 down”"),
        ("ship", "error: ./a/b.yml is too old", "“error: … is too old”"),
    ],
)
def test_a_cause_is_put_in_plain_words(line, output, title):
    assert title in mistakes(line, output)[0].title


@pytest.mark.parametrize(
    ("output", "rule"),
    [
        ("a.py:1:1: E501 Line too long (130 > 120)", "E501"),
        ("a.go:3:2: G104: Errors unhandled (gosec)", "gosec"),
        ("/home/ana/a.js\n  3:7  error  'x' is never used  no-unused-vars", "no-unused-vars"),
    ],
)
def test_a_lint_failure_is_known_by_its_rule(output, rule):
    assert mistakes("make lint", output, ["lint"])[0].key == f"lint {rule}"


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("./check.sh", "Exit code 1"),
        ("./check.sh", "Command failed with exit code 2"),
        ("make all", "make: *** [Makefile:3: all] Error 1"),
        ("go test", "--- FAIL: TestTax (0.00s)\n    tax_test.go:9: got 1, want 2\nFAIL"),
        ("npx jest", "Expected: 1\nReceived: 2"),
        ("git diff --exit-code", "the total is not rounded"),
        ("git rev-parse @{u}", "fatal: no upstream configured for branch 'tax'"),
        ("git commit", "nothing to commit, working tree clean"),
    ],
)
def test_these_are_no_mistakes(line, output):
    assert mistakes(line, output) == []


def test_paths_numbers_and_ids_do_not_part_one_cause():
    [one] = mistakes("ship a", "error: lease job-7 on C:\\Users\\ana\\x for cart.yml is held by ana@acme.test")
    [other] = mistakes("ship b", "error: lease 9f3c2ab on /home/bo/y for tax.yml is held by bo@acme.test")

    assert one.key == other.key
    assert one.title == "`ship` fails with “error: lease … on … for cart.yml is held by …”"


def test_another_cause_or_another_programs_vague_one_is_another_mistake():
    calls = [("ship", "error: the lease is held"), ("ship", "error: no such region"), ("dock", "error: no such region")]
    calls += [(program, "open /srv/a: permission denied, exit status 1") for program in ("ship", "dock")]

    assert len({mistakes(*call)[0].key for call in calls}) == 5


def test_a_tools_own_error_is_named_by_its_tool():
    [mistake] = mistakes("title: x", "Error: teamId is required", tool="mcp__tracker__create_issue")

    assert mistake.title == "`tracker · create_issue` fails with “Error: teamId is required”"


def test_a_quoted_value_parts_two_causes_only_if_they_say_little_else():
    def key(output):
        return mistakes("ship", output)[0].key

    assert key("error: the queue 'mail' is held by another job") == key("error: the queue 'sms' is held by another job")
    assert key("error: unknown queue 'mail'") != key("error: unknown queue 'sms'")


@pytest.mark.parametrize("folder", ["", "/", "/home", "/home/dev/shop"])
def test_a_path_in_a_persons_home_is_in_no_project(folder):
    assert project_path("/home/ana/notes.md", Session(cwd=folder)) == ""
