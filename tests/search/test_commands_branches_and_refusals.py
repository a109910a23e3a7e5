import pytest

from apps.lib.shell.patterns import Pattern
from tests.outcomes.work import REFUSAL, run
from tests.support.stores import import_store


@pytest.mark.parametrize(
    ("typed", "line", "matches"),
    [
        ("git push", "cd api && git -C web push origin", True),
        ("GIT push", "bash -lc 'git add . && git push'", True),
        ("git push", "git stash push", False),
        ("git push", "git commit -m 'git push'", False),
        ("git push", "cat <<EOF\ngit push\nEOF", False),
        ("git push", "echo git push", False),
        ("git push --force", "git push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("git push --force*", "git push --force-with-lease", True),
        ("test:ci", "just tidy && just vet && just bundle && just test:ci", True),
        ("test:ci", "grep test:ci package.json", False),
        ("npm run test", "npm run test:ci", False),
        ("make test", "make lint test", True),
        ("pytest", "CI=1 uv run pytest -q", True),
        ("python3 -m pytest", "python -m pytest", True),
        ("pytest", "pip install pytest", False),
        ("sudo", "sudo ls", True),
        ("./ci.sh fast", "bash scripts/ci.sh fast", True),
        ("rm -rf", "make && rm -rf dist", True),
        ("it's", "ls", False),
    ],
)
def test_a_pattern_matches_what_was_run(typed, line, matches):
    assert Pattern(typed).is_in_line(line) == matches


def test_filters_find_commands_branches_refusals_and_corrections(write, tmp_path, admin, found):
    pushed = write("pushed").prompt("ship it", gitBranch="ana/fix-tax")
    run(pushed, "rm -f a.tmp; git push origin")
    talked = write("talked").prompt("git push", gitBranch="main")
    run(talked, "echo 'git push'", "git push")
    run(talked, "npm run test:ci", REFUSAL + "too slow", failed=True)
    import_store(tmp_path, owner=admin)

    expected = {
        'command:"git push"': ["pushed"],
        '-command:"git push"': ["talked"],
        "command:rm origin": ["pushed"],
        "command:rm ship": [],
        'command:"test:ci"': ["talked"],
        "command:test:ci -is:denied": [],
        "command:*": ["pushed", "talked"],
        "command:%": [],
        "is:denied": ["talked"],
        "is:correction slow": ["talked"],
        "is:correction ship": [],
        "branch:main": ["talked"],
        "branch:mai": [],
        "branch:ana": ["pushed"],
        "branch:FIX-*": ["pushed"],
        "-branch:main": ["pushed"],
    }
    assert {query: sorted(found(query)) for query in expected} == expected
