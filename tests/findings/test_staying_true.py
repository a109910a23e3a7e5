"""Findings that are kept up step by step, through purges and changes, are those that a fresh examination gives."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from apps.findings.examining import examine_sessions
from apps.findings.models import Comment, Examined, Finding, Occurrence
from apps.findings.rules.changing import switch_rule
from apps.findings.watching import create_watch
from apps.projects.changing import rename_project
from apps.projects.regrouping import regroup
from apps.purge.removal import purge_session, purge_source
from apps.sessions.models import Session
from apps.sources.models import Source
from tests.findings.planted import later, missing, plant
from tests.findings.sighted import examine
from tests.formats.claude_code.writer import START, Transcript
from tests.outcomes.work import REFUSAL, run
from tests.support.api import Api

pytestmark = pytest.mark.django_db

TOKEN = "ghp_" + "Zq8Lw3Rt7Yv1" * 3


def found():
    return sorted(Occurrence.objects.values_list("session__native_id", "title", "detail"))


def found_afresh():
    Examined.objects.all().delete()
    examine_sessions()
    return found()


def subagent(store, parent, start=START):
    talk = Transcript(store, parent, start=start)
    talk._count = 100  # Its ids must not be its parent's.
    talk.path = talk.path.parent / parent / "subagents" / "agent-x.jsonl"
    return talk.prompt("Help", isSidechain=True)


def test_a_comment_made_in_private_stays_its_authors_through_a_merge_and_goes_with_a_purge(tmp_path, api, reviewer):
    shared = plant(tmp_path / "shared")
    hidden = plant(tmp_path / "own", "ruff", owner=reviewer, visibility="private")
    Api(reviewer).call("POST", f"/findings/{hidden}/comments", {"body": "Private words"})

    Api(reviewer).call("POST", f"/findings/{shared}/merge", {"into": hidden})

    assert api.items(f"/findings/{shared}/comments") == []
    assert [each["private"] for each in Api(reviewer).items(f"/findings/{shared}/comments")] == [True]
    purge_source(Source.objects.get(owner=reviewer), by=reviewer)
    assert not Comment.objects.exists()


def test_a_finding_outlasts_its_rule_being_off_and_goes_with_its_last_session(store, api, admin):
    run(Transcript(store, "a").prompt("Ship"), "git push --force")
    Transcript(store, "b").prompt("Hello")
    examine(store)
    finding = Finding.objects.get().pk
    api.call("POST", f"/findings/{finding}/comments", {"body": "Agreed"})
    switch_rule(admin, "force-push", is_on=False)
    examine_sessions()

    purge_session(Session.objects.get(native_id="b"), by=admin)
    assert Comment.objects.get().finding_id == finding
    purge_session(Session.objects.get(native_id="a"), by=admin)
    assert not Finding.objects.exists()


def test_a_fork_takes_over_the_findings_of_its_purged_original(store, api, admin):
    original = run(Transcript(store, "a").prompt(f"Use {TOKEN}"), "git push --force")
    fork = Transcript(store, "b", start=START + timedelta(hours=1))
    fork.path.write_text(original.path.read_text().replace('"sessionId": "a"', '"sessionId": "b"'))
    fork.last_uuid = original.last_uuid
    fork.prompt("More").reply("Done")
    examine(store)
    for finding in Finding.objects.all():
        api.call("POST", f"/findings/{finding.pk}/comments", {"body": "Seen"})

    purge_session(Session.objects.get(native_id=found()[0][0]), by=admin)
    examine_sessions.drain()

    assert (len(found()), Comment.objects.count()) == (2, 2)
    purge_session(Session.objects.get(), by=admin)
    examine_sessions.drain()
    assert not Finding.objects.exists()


def test_a_subagent_that_comes_before_its_parent_counts_with_it(store, api):
    Transcript(store, "other").prompt("Hello")
    run(subagent(store, "a"), "git push --force")
    examine(store)

    run(Transcript(store, "a").prompt("Ship"), "git push --force")
    examine(store)

    assert [(each["sessions"], each["occurrences"]) for each in api.items("/findings")] == [(1, 2)]


def test_a_subagent_of_a_session_that_was_running_does_not_bring_a_finding_back(store, api):
    finding = plant(store, start=timezone.now() - timedelta(days=2))
    Transcript(store, "long", start=timezone.now() - timedelta(hours=1)).prompt("Go on")
    api.call("PATCH", f"/findings/{finding}", {"state": "fixed"})

    run(subagent(store, "long", later()), "pytest -q", missing("pytest"), failed=True)
    examine(store)

    assert api.get(f"/findings/{finding}")["state"] == "fixed"


def test_the_overview_says_came_back_only_of_sessions_after_the_fix(store, api):
    finding = plant(store, start=timezone.now() - timedelta(hours=5))
    api.call("PATCH", f"/findings/{finding}", {"state": "fixed"})
    plant(store, sessions=1, start=later())

    picks = api.get("/overview", to=str(later().date()))["sessions"]

    assert sum("Came back" in str(pick["reasons"]) for pick in picks) == 1


def test_an_old_secret_is_listed_until_it_is_rotated(store, signed_in, api):
    first = timezone.now() - timedelta(days=90)
    Transcript(store, "old", start=first).prompt(f"Use {TOKEN}")
    plant(store, start=timezone.now() - timedelta(days=2))
    assert "GitHub token" in signed_in.get("/findings/").text

    Transcript(store, "new", start=timezone.now() - timedelta(days=1)).prompt(f"Use {TOKEN}")
    examine(store)

    [secret] = api.items("/findings", kind="secret", **{"from": str(first.date() + timedelta(days=60))})
    assert secret["first_at"][:10] == str((first + timedelta(seconds=1)).date())


def test_a_secret_that_is_pasted_into_a_running_session_after_a_rotation_comes_back(store, api):
    talk = Transcript(store, start=timezone.now() - timedelta(hours=1)).prompt(f"Use {TOKEN}")
    examine(store)
    finding = Finding.objects.get().pk
    api.call("PATCH", f"/findings/{finding}", {"state": "fixed"})

    talk.prompt(f"Now use {TOKEN[:-4]}Ab12", seconds=7200)
    examine(store)

    assert api.get(f"/findings/{finding}")["state"] == "came_back"


def test_an_append_invents_no_lint_failure(store):
    output = "cart/tax.go:3:2: undefined: errors (typecheck)\n1 issues:\n* typecheck: 1"
    talk = run(Transcript(store).prompt("Lint"), "golangci-lint run | tail", output)
    examine(store)

    talk.reply("Hm")
    examine(store)

    assert found() == []


def test_a_reason_that_is_typed_later_joins_its_refusal(store):
    talk = run(Transcript(store).prompt("Test"), "make integration", REFUSAL, failed=True)
    talk.prompt("[Request interrupted by user for tool use]")
    examine(store)

    talk.prompt("use make unit")
    examine(store)

    assert "use make unit" in found()[-1][2]
    assert found() == found_afresh()


def test_a_watch_that_matched_a_title_counts_the_first_real_match_in_its_place(store, admin):
    talk = Transcript(store).prompt("Hello").reply("Hi").line("custom-title", customTitle="rounding")
    examine(store)
    create_watch("Rounding", "rounding", by=admin)

    talk.prompt("rounding again")
    examine(store)

    assert [detail for _, _, detail in found()] == ["rounding again"]


def test_findings_follow_a_renamed_project(store, admin):
    Transcript(store, cwd="/home/dev/acme").prompt(f"Use {TOKEN}")
    examine(store)
    create_watch("Client", "project:client", by=admin)

    rename_project(admin, "acme", "client")
    regroup()
    examine_sessions.drain()

    assert [title for _, title, _ in found()] == ["A GitHub token reached a transcript in client", "Client"]


def test_a_large_import_leaves_the_findings_to_a_job_and_a_sync_waits_for_them(store, monkeypatch):
    monkeypatch.setattr("apps.sync.run.FEW_SESSIONS", 0)
    run(Transcript(store).prompt("Ship"), "git push --force")

    call_command("import", str(store))
    assert found() == []
    call_command("sync")
    assert len(found()) == 1
