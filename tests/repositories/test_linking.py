from datetime import timedelta
from textwrap import indent

from apps.purge.removal import purge_session
from apps.repositories import history, shipped
from apps.repositories.jobs import link_commits, read_and_link
from apps.repositories.models import Link, LinkedFile, PrintedCommit, Written
from apps.sessions.models import Session
from tests.formats.claude_code.writer import START, Transcript
from tests.support.git import code, commits, writes
from tests.support.stores import import_store

TAX = code("tax")


def test_a_printed_hash_comes_before_written_lines(store, clone, link, behind):
    writes(Transcript(store, "author").prompt("Write it"), "tax.py", TAX)
    committer = Transcript(store, "committer", start=START + timedelta(minutes=5)).prompt("Commit it")
    sha = commits(committer, clone, "Add tax", {"tax.py": TAX})
    Transcript(store, "reader", start=clone.now).prompt("Look").call("Bash", {"command": "git log"}, f"{sha} Add tax")
    link()

    assert list(behind(sha).items()) == [
        ("Commit it", "The session printed this hash."),
        ("Write it", "Its edits have every distinctive line."),
    ]


def test_a_commit_by_hand_is_found_after_a_formatter_has_run(store, clone, link, behind, admin):
    writes(Transcript(store).prompt("Write it"), "billing/a tax é.py", TAX)
    sha = clone.commit("wip", {"billing/a tax é.py": TAX.replace("'", '"').replace(" = ", "=")})
    link()

    session = Session.objects.get()
    assert list(behind(sha)) == ["Write it"]
    assert [commit.sha for commit in shipped.commits_of(session, admin)] == [sha]
    assert Session.objects.filter(shipped.committed(admin)).get() == session
    assert shipped.counts_of([session.pk], admin)[session.pk].commits == 1


def test_what_only_looks_like_evidence_links_nothing(store, clone, link, behind):
    Transcript(store, "near", start=clone.now).prompt("At the same time").call("Bash", {"command": "ls"})
    writes(Transcript(store, "later", start=START + timedelta(days=1)).prompt("Afterwards"), "tax.py", TAX)
    writes(Transcript(store, "other").prompt("In another file"), "vat.py", TAX)
    writes(Transcript(store, "common").prompt("One common line"), "tax.py", code("tax", 1) + code("else", 9))
    refused = Transcript(store, "failed").prompt("A failed edit")
    refused.call("Write", {"file_path": f"{refused.cwd}/tax.py", "content": TAX}, "No space", failed=True)
    Transcript(store, "namesake").prompt("The same subject").call("Bash", {"command": "git commit -qm 'Add tax'"}, "")
    writes(Transcript(store, "elsewhere").prompt("Another repository"), "tax.py", TAX)
    import_store(store)
    Session.objects.filter(native_id="elsewhere").update(remote="github.com/acme/wiki")
    sha = clone.commit("Add tax", {"tax.py": TAX})
    link()

    assert behind(sha) == {}


def test_a_few_lines_are_named_only_while_there_is_nothing_better(store, clone, link, behind, admin):
    writes(Transcript(store, "few").prompt("Few"), "tax.py", code("tax", 3) + code("else", 9))
    sha = clone.commit("Add tax", {"tax.py": code("tax", 20)})
    link()
    assert behind(sha) == {"Few": "Its edits have only 3 of the 20 distinctive lines."}
    assert not Session.objects.filter(shipped.committed(admin)).exists()

    writes(Transcript(store, "all").prompt("Write it"), "tax.py", code("tax", 20))
    link()
    assert list(behind(sha)) == ["Write it"]


def test_a_rebased_commit_keeps_its_session_and_the_old_hash_leads_to_it(store, clone, link, behind, signed_in):
    clone.git("switch", "-qc", "tax")
    old = commits(Transcript(store).prompt("Use sed"), clone, "Add tax", {"tax.py": TAX})
    clone.git("switch", "-q", "main")
    clone.commit("Other work", {"other.py": code("other")}, at=START + timedelta(days=2))
    clone.git("rebase", "-q", "main", "tax")
    rebaser = Transcript(store, "rebaser", start=clone.now).prompt("Rebase")
    rebaser.call("Bash", {"command": "git rebase --continue"}, f"[detached HEAD {clone.head[:7]}] Add tax")
    link()

    assert list(behind(clone.head).items()) == [
        ("Use sed", "The session made a commit with this message."),
        ("Rebase", "The session amended, rebased or cherry-picked this commit."),
    ]
    assert f"/commits/{clone.head}/" in signed_in.get(f"/commits/{old}/").text


def test_a_squash_names_each_session_and_the_one_with_more_lines_first(store, clone, link, behind):
    writes(Transcript(store, "small").prompt("Small"), "vat.py", code("vat"))
    writes(Transcript(store, "large").prompt("Large"), "tax.py", code("tax", 40))
    files = {"vat.py": code("vat"), "tax.py": code("tax", 40)}
    sha = clone.commit("Taxes (#12)", files, at=START + timedelta(days=12))
    link()

    assert list(behind(sha)) == ["Large", "Small"]


def test_an_amend_by_hand_counts_once(store, clone, link, behind, admin):
    writes(Transcript(store).prompt("Write it"), "tax.py", TAX)
    clone.commit("wip", {"tax.py": TAX})
    link()
    amended = clone.commit("Add tax", {}, "--amend")
    link()

    assert list(behind(amended)) == ["Write it"]
    assert [commit.sha for commit in shipped.commits_of(Session.objects.get(), admin)] == [amended]


def test_a_quiet_commit_gets_its_hash_and_one_without_a_result_is_proved(store, clone, link, admin):
    talk = Transcript(store).prompt("Commit")
    quiet = commits(talk, clone, "Add tax", {"tax.py": TAX}, quiet=True)
    unanswered = clone.commit("Add VAT", {"vat.py": code("vat")}, at=talk.now)
    talk.call("Bash", {"command": "git commit -m 'Add VAT'"}, None)
    import_store(store)
    link_commits()
    session = Session.objects.get()
    assert [commit.sha for commit in shipped.commits_of(session, admin)] == [None]

    link()

    assert [commit.sha for commit in shipped.commits_of(session, admin)] == [quiet, unanswered]


def test_removed_lines_and_here_documents_are_evidence(store, clone, link, behind):
    Transcript(store, "script").prompt("Script").call("Bash", {"command": f"cat > tax.py <<'EOF'\n{TAX}EOF"}, "")
    added = clone.commit("Add", {"tax.py": TAX})
    remover = Transcript(store, "remover", start=clone.now + timedelta(minutes=5)).prompt("Remove")
    remover.call("Edit", {"file_path": f"{remover.cwd}/tax.py", "old_string": TAX, "new_string": ""})
    removed = clone.commit("Remove", {"tax.py": ""})
    link()

    assert (list(behind(added)), list(behind(removed))) == (["Script"], ["Remove"])


def test_moving_lines_does_not_link_the_session_that_once_wrote_them(store, clone, link, behind):
    writes(Transcript(store).prompt("Write it"), "tax.py", TAX)
    clone.commit("Add tax", {"tax.py": TAX})
    sha = clone.commit("Only for taxable carts", {"tax.py": "if cart.is_taxable:\n" + indent(TAX, "    ")})
    link()

    assert behind(sha) == {}


def test_a_subagents_work_is_its_parents(store, clone, link, api):
    parent = Transcript(store).prompt("Delegate")
    child = Transcript(store)
    child.path = parent.path.with_suffix("") / "subagents/agent-a.jsonl"
    child._count = 100
    writes(child.prompt("Write it", isSidechain=True), "tax.py", TAX)
    written = clone.commit("Add tax", {"tax.py": TAX}, at=START + timedelta(minutes=1))
    reported = clone.commit("Add VAT", {"vat.py": code("vat")})
    old = clone.git("rev-list", "--max-parents=0", "HEAD")
    parent.call("Task", {"prompt": "Go"}, f"Committed {reported[:8]} on top of {old[:8]}.", seconds=900)
    link()

    parent_id = Session.objects.get(native_id="s1").pk
    [wrote] = api.get(f"/commits/{written}")["sessions"]
    assert (wrote["session_id"], wrote["step_session_id"]) == (parent_id, Session.objects.get(parent=parent_id).pk)
    assert [each["session_id"] for each in api.get(f"/commits/{reported}")["sessions"]] == [parent_id]
    assert api.get(f"/commits/{old}")["sessions"] == []


def test_a_fork_has_the_commit_only_once_its_original_is_purged(store, clone, link, behind, admin):
    talk = writes(Transcript(store).prompt("Write it"), "tax.py", TAX)
    fork = Transcript(store, "fork", start=talk.now)
    fork.path.write_text(talk.path.read_text())
    fork.last_uuid = talk.last_uuid
    fork.prompt("Go on").reply("Done")
    sha = clone.commit("Add tax", {"tax.py": TAX})
    link()
    original = Link.objects.get(commit__sha=sha).session

    purge_session(original, by=admin)
    link_commits()

    assert Link.objects.get(commit__sha=sha).session == Session.objects.get()


def test_a_new_commit_or_turn_reads_only_its_own_diffs(store, clone, link, behind, monkeypatch):
    talk = writes(Transcript(store).prompt("Write it"), "tax.py", TAX)
    clone.commit("Add tax", {"tax.py": TAX})
    repository = link()
    first_link = Link.objects.get()
    read = []
    changes_of = history.changes_of
    monkeypatch.setattr(history, "changes_of", lambda folder, shas: read.extend(shas) or changes_of(folder, shas))

    sha = clone.commit("Add VAT", {"vat.py": code("vat")})
    read_and_link(repository)
    assert (read, behind(sha)) == ([sha], {})

    writes(talk.prompt("And VAT"), "vat.py", code("vat"))
    import_store(store)
    link_commits()
    assert (read, list(behind(sha))) == ([sha, sha], ["Write it"])
    assert Link.objects.contains(first_link)


def test_a_purged_session_leaves_no_row(store, clone, link, behind, admin):
    talk = writes(Transcript(store).prompt("Write it"), "tax.py", TAX)
    sha = commits(talk, clone, "Add tax", {"tax.py": TAX})
    link()
    models = (Link, LinkedFile, PrintedCommit, Written)
    assert all(model.objects.exists() for model in models)

    purge_session(Session.objects.get(), by=admin)

    assert behind(sha) == {}
    assert not any(model.objects.exists() for model in models)
