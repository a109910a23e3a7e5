import pytest

from apps.repositories import shipped
from apps.repositories.jobs import link_commits
from apps.repositories.models import PrintedCommit
from apps.repositories.printed import shipped_by
from apps.sessions.models import Session
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

MADE = "[fix/tax 1a2b3c4] Round once\n 1 file changed, 1 insertion(+)\n"
PULL = "https://github.com/acme/shop/pull/12"


@pytest.mark.parametrize(
    ("line", "output", "commits"),
    [
        ("git add -A && git commit -m 'Round once'", MADE, [("1a2b3c4", "Round once")]),
        ("git -C api commit --amend --no-edit", MADE, [("1a2b3c4", "Round once")]),
        ("git cherry-pick 9f8e7d6", MADE, [("1a2b3c4", "Round once")]),
        ("git revert HEAD", '[main 1a2b3c4] Revert "Round once"', [("1a2b3c4", 'Revert "Round once"')]),
        ("git rebase --continue", "Rebasing (1/2)\r[detached HEAD 1a2b3c4] Tax", [("1a2b3c4", "Tax")]),
        ("git commit -m Start", "[main (root-commit) 1a2b3c4] Start", [("1a2b3c4", "Start")]),
        ("scripts/commit.sh 'Round once'", MADE, [("1a2b3c4", "Round once")]),
        ("git merge tax", "Merge made by the 'ort' strategy.", [("", "Merge branch 'tax'")]),
        ("git commit -qam 'Round once'", "", [("", "Round once")]),
        ("git commit -q -m \"$(cat <<'EOF'\nRound once\n\nWhy.\nEOF\n)\"", "", [("", "Round once")]),
        ("git commit -q -F - <<'EOF'\nTax\nEOF\ngit log --oneline", "1a2b3c4 Tax\n9f8e7d6 Old", [("1a2b3c4", "Tax")]),
        ("git merge tax", "Updating 9f8e7d6..1a2b3c4\nFast-forward", []),
        ("git commit --dry-run -m Tax", "", []),
        ("git log --oneline --no-merges", "1a2b3c4 Round once", []),
        ("cat commit.log", MADE, []),
        ("echo 'git commit -m Tax'", "git commit -m Tax", []),
    ],
)
def test_a_commit_is_what_the_line_made_and_not_what_it_listed(line, output, commits):
    assert [(commit.sha, commit.subject) for commit in shipped_by(line, output, failed=False).commits] == commits


def test_a_commit_that_may_have_failed_is_doubtful_unless_git_printed_it():
    assert not shipped_by("git commit -m Tax && git push", MADE + "rejected", failed=True).is_doubtful
    assert shipped_by("git commit -qm Tax && git push", "rejected", failed=True).is_doubtful
    assert shipped_by("git commit -m Tax | tail", "nothing to commit, working tree clean", failed=False).is_doubtful


@pytest.mark.parametrize(
    ("line", "output", "urls"),
    [
        ("gh pr create --title Tax --fill", f"Warning: 1 uncommitted change\n{PULL}\n", [PULL]),
        ("git push && gh pr create", f"remote:  https://github.com/acme/shop/pull/new/tax\n{PULL}", [PULL]),
        (
            "glab mr create -t Tax",
            " https://git.test/a/b/c/-/merge_requests/7",
            ["https://git.test/a/b/c/-/merge_requests/7"],
        ),
        ("git commit -m Tax && git push", f"remote: View pull request:\nremote:   {PULL}", []),
        ("gh pr create", f'a pull request for branch "tax" into branch "main" already exists:\n{PULL}', []),
        ("gh pr comment 12 --body 'gh pr create'", f"{PULL}#issuecomment-1", []),
    ],
)
def test_a_pull_request_is_one_that_the_line_opened(line, output, urls):
    assert [pull.address.url for pull in shipped_by(line, output, failed=False).pulls] == urls


def test_a_session_lists_what_it_shipped_with_the_steps(store, admin, django_assert_num_queries):
    talk = Transcript(store).prompt("Ship it")
    talk.call("Bash", {"command": "cd /tmp/try && git init && git commit -m x"}, "[main 7654321] x")
    talk.call("Bash", {"command": "git commit -m 'Round once'"}, "lint failed", failed=True)
    talk.call("Bash", {"command": "git commit -m 'Round once'"}, MADE, call_id="commit")
    talk.call("Bash", {"command": "gh pr create --title Tax"}, PULL, call_id="open")
    talk.call("mcp__github__create_pull_request", {"title": "Docs"}, f'{{"html_url": "{PULL}3"}}')
    talk.prompt("<bash-input>git commit -m Mine</bash-input>").prompt("<bash-stdout>[main abcdef1] Mine</bash-stdout>")
    Transcript(store, "idle").prompt("Look").call("Bash", {"command": "git log --merges"}, "1a2b3c4 Round once")
    import_store(store)
    link_commits()

    session = Session.objects.get(native_id="s1")
    agents, persons = shipped.commits_of(session, admin)
    assert (agents.sha, agents.subject, agents.step.key) == ("1a2b3c4", "Round once", "commit")
    assert persons.sha == "abcdef1"
    assert [(pull.number, pull.title) for pull in shipped.pull_requests_of(session)] == [(12, "Tax"), (123, "Docs")]
    assert list(Session.objects.filter(shipped.committed(admin))) == [session]
    with django_assert_num_queries(3):
        assert shipped.counts_of([session.pk], admin) == {session.pk: shipped.Counts(2, 2)}


def test_a_new_turn_leaves_earlier_rows_alone_and_a_step_that_is_gone_does_not_count(store, admin):
    talk = Transcript(store).prompt("Ship it")
    start = talk.path.read_text()
    talk.call("Bash", {"command": "git commit -m 'Round once'"}, MADE)
    import_store(store)
    link_commits()
    first = PrintedCommit.objects.get()

    talk.call("Bash", {"command": "git commit -qm Again"}, "")
    import_store(store)
    link_commits()
    assert PrintedCommit.objects.order_by("step").first() == first
    assert [commit.sha for commit in shipped.commits_of(first.session, admin)] == ["1a2b3c4", None]

    talk.path.write_text(start)
    import_store(store)
    link_commits()
    assert shipped.commits_of(first.session, admin) == []
