from datetime import timedelta

import pytest

from apps.outcomes import shipping
from apps.repositories.jobs import link_commits
from apps.sessions.models import Session
from tests.formats.claude_code.writer import START, Transcript
from tests.support.git import code, commits, writes
from tests.support.pages import words_of
from tests.support.stores import import_store

TAX = {"tax.py": code("tax")}
VAT = {"vat.py": code("vat")}


@pytest.fixture
def talk(store):
    return writes(Transcript(store).prompt("Charge tax"), "tax.py", TAX["tax.py"])


@pytest.fixture
def listed(api, admin):
    """`listed()` gives the hashes in the session's summary, once the list of sessions is seen to count as many."""

    def read():
        pk = Session.objects.get(parent=None).pk
        shas = [commit["sha"] for commit in api.get(f"/sessions/{pk}/summary")["commits"]]
        assert shipping.counts_of([pk], admin)[pk].commits == len(shas)
        return shas

    return read


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        (["commit: main a", "commit --amend: main a", "commit --amend: main b"], [2]),
        (["commit: main a", "commit: main b", "commit --amend: main c"], [0, 2]),
        (["commit: main wip", "commit: main wip"], [0, 1]),
        (["commit: one a", "commit --amend: two b"], [0, 1]),
        (["commit: one a", "cherry-pick one: two a"], [1]),
        (["commit: main a", "commit: main b", "rebase --continue: detached a"], [1, 2]),
        (["commit: main a", "commit: main b", "commit --amend: detached a"], [1, 2]),
        (["commit: main a", "commit: main b", "reset --soft HEAD~2 && git commit: main c"], [2]),
        (["commit: main a", "commit: main b", "reset HEAD^", "commit: main c"], [0, 3]),
        (["commit: main a", "reset HEAD~1 tax.py", "commit: main b"], [0, 2]),
        (["commit: main a", "reset --soft HEAD~1"], [0]),
    ],
)
def test_a_transcript_alone_shows_which_commits_replace_others(talk, store, listed, calls, expected):
    for number, call in enumerate(calls):
        words, _, made = call.partition(": ")
        branch, _, subject = made.partition(" ")
        talk.call("Bash", {"command": f"git {words}"}, f"[{branch} abcdef{number}] {subject}" if made else "")
    import_store(store)
    link_commits()

    assert listed() == [f"abcdef{number}" for number in expected]


def squash(clone):
    clone.now += timedelta(hours=1)
    clone.git("switch", "-q", "main")
    clone.git("merge", "-q", "--squash", "tax")
    return clone.commit("Taxes (#7)", {})


def squash_and_delete(clone):
    sha = squash(clone)
    clone.git("branch", "-qD", "tax")
    return sha


def reword(clone):
    return clone.commit("In other words", {}, "--amend")


def rebase(clone):
    clone.git("switch", "-q", "main")
    clone.commit("Other work", {"other.py": code("other")})
    clone.git("rebase", "-q", "main", "tax")
    return clone.head


def rebase_beside_a_stale_branch(clone):
    clone.git("branch", "stale")
    return rebase(clone)


@pytest.mark.parametrize("was_read_before", [False, True])
@pytest.mark.parametrize("rewrite", [reword, rebase, rebase_beside_a_stale_branch, squash, squash_and_delete])
def test_a_commit_rewritten_by_hand_is_listed_as_the_one_that_lives(
    talk, clone, link, listed, signed_in, rewrite, was_read_before
):
    clone.git("switch", "-qc", "tax")
    old = commits(talk, clone, "Add tax", TAX)
    if was_read_before:
        link()
    new = rewrite(clone)
    link()

    assert listed() == [new]
    page = signed_in.get(f"/commits/{old}/").text
    assert "No repository that you can read" not in words_of(page)
    assert rewrite is squash or f"/commits/{new}/" in page


def test_a_squash_takes_the_place_of_its_own_commits_only(talk, clone, link, listed):
    earlier = commits(talk, clone, "Add tax", TAX)
    clone.git("switch", "-qc", "tax")
    for name in ("vat", "duty"):
        commits(writes(talk, f"{name}.py", code(name)), clone, f"Add {name}", {f"{name}.py": code(name)})
    squashed = squash_and_delete(clone)
    link()

    assert listed() == [earlier, squashed]


def test_a_commit_that_is_not_pushed_yet_stays(talk, clone, link, listed):
    pushed = commits(talk, clone, "Add tax", TAX)
    writes(talk, "vat.py", VAT["vat.py"]).call("Bash", {"command": "git commit -am VAT"}, "[main abcdef0] VAT")
    link()

    assert listed() == [pushed, "abcdef0"]


def test_a_commit_in_another_repository_stays(talk, clone, link, listed):
    talk.call("Bash", {"command": "cd ../library && git commit -am Hook"}, "[main abcdef0] Hook")
    commits(talk, clone, "Add tax", TAX)
    commits(talk, clone, "Charge tax", {}, "--amend")
    link()

    assert listed() == ["abcdef0", clone.head]


def test_a_fix_up_goes_into_its_commit(talk, clone, link, listed):
    commits(talk, clone, "Add tax", TAX)
    commits(writes(talk, "vat.py", VAT["vat.py"]), clone, "fixup! Add tax", VAT)
    clone.git("reset", "-q", "--soft", "HEAD~1")
    squashed = clone.commit("Add tax", {}, "--amend")
    link()

    assert listed() == [squashed]


def test_amending_someone_elses_commit_leaves_the_one_before(talk, clone, link, listed):
    own = commits(talk, clone, "Add tax", TAX)
    clone.commit("By hand", VAT)
    talk.now = START + timedelta(hours=2)
    amended = commits(talk, clone, "Add VAT", {}, "--amend")
    link()

    assert listed() == [own, amended]


def test_a_session_that_amends_its_subagents_commit_has_one(store, clone, listed):
    parent = Transcript(store).prompt("Delegate")
    child = Transcript(store)
    child.path = parent.path.with_suffix("") / "subagents/agent-a.jsonl"
    child._count = 100
    commits(child.prompt("Commit", isSidechain=True), clone, "Add tax", TAX)
    parent.now = child.now + timedelta(minutes=1)
    amended = commits(parent, clone, "Charge tax", {}, "--amend")
    import_store(store)
    link_commits()

    assert listed() == [amended[:7]]


def test_an_open_pull_request_lists_an_amended_commit_once(talk, clone, link, api):
    url = "https://github.com/acme/shop/pull/12"
    commits(talk, clone, "Add tax", TAX)
    amended = commits(talk, clone, "Charge tax", {}, "--amend")
    talk.call("Bash", {"command": "gh pr create --fill"}, url)
    link()

    assert [commit["sha"] for commit in api.get("/pull-request", url=url)["commits"]] == [amended]
