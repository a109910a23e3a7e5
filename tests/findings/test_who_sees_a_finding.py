from django.utils import timezone

from apps.findings.models import Comment, Finding, Occurrence
from apps.purge.removal import purge_session, purge_source
from apps.push.server.stripping import narrow_sessions
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.upkeep.remasking import remask_if_needed
from tests.findings.planted import later, missing, plant
from tests.findings.sighted import examine
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.upkeep.test_masking_again import SECRET, earlier_rules, everything_stored


def test_title_counts_and_state_come_from_what_the_reader_may_see(tmp_path, api, reviewer):
    finding = plant(tmp_path / "shared")
    Finding.objects.update(state="fixed", fixed_at=timezone.now())
    plant(tmp_path / "own", sessions=4, start=later(), owner=reviewer, visibility="private")
    Occurrence.objects.filter(session__source__owner=reviewer).update(title="Private words")

    [owners] = Api(reviewer).items("/findings")
    [others] = api.items("/findings")

    assert (owners["title"], owners["state"], owners["sessions"]) == ("Private words", "came_back", 7)
    assert ("pytest" in others["title"], others["state"], others["sessions"]) == (True, "fixed", 3)
    assert len(api.items(f"/findings/{finding}/occurrences")) == 3
    assert sum(stretch["sessions"] for stretch in api.get(f"/findings/{finding}")["trend"]) == 3


def test_a_merge_does_not_show_a_hidden_finding_or_its_comments(tmp_path, api, reviewer):
    shared = plant(tmp_path / "shared")
    hidden = plant(tmp_path / "own", "ruff", owner=reviewer, visibility="private")
    Api(reviewer).call("POST", f"/findings/{hidden}/comments", {"body": "Private words"})

    Api(reviewer).call("POST", f"/findings/{hidden}/merge", {"into": shared})

    assert api.items(f"/findings/{shared}/comments") == api.items(f"/findings/{shared}/merged") == []
    assert api.call("GET", f"/findings/{hidden}").status_code == 404
    assert api.call("DELETE", f"/findings/{shared}/merged/{hidden}").status_code == 404


def test_others_see_a_watch_only_if_it_names_nothing_that_is_hidden(tmp_path, api, reviewer):
    plant(tmp_path / "shared", sessions=1)
    plant(tmp_path / "own", "ruff", 1, cwd="/home/dev/merger", owner=reviewer, visibility="private")
    owner = Api(reviewer)
    seen = {"pytest", "pytest project:shop"}
    hidden = {"pytest -project:merger", "pytest project:shop project:merger", "ruff", "nowhere"}

    for query in seen | hidden:
        watch = owner.call("POST", "/findings", {"title": "Mine", "query": query}).json()["id"]
        assert api.call("GET", f"/findings/{watch}").status_code == (200 if query in seen else 404)
        assert bool(api.items("/sessions", finding=watch)) == (query in seen)

    assert {each["query"] for each in owner.items("/findings", kind="watch")} == seen | hidden
    assert {each["query"] for each in api.items("/findings", kind="watch")} == seen


def test_a_finding_and_its_comments_go_with_its_last_session(store, api, admin):
    finding = plant(store)
    api.call("POST", f"/findings/{finding}/comments", {"body": "It says pytest is missing"})
    *others, last = Session.objects.all()

    for session in others:
        purge_session(session, by=admin)
    assert api.get(f"/findings/{finding}")["sessions"] == 1
    purge_session(last, by=admin)

    assert not Finding.objects.exists()
    assert not Comment.objects.exists()


def test_a_purge_keeps_a_merged_finding_that_has_sessions_and_a_watch(tmp_path, api, admin):
    kept, part = plant(tmp_path / "first"), plant(tmp_path / "second", "ruff")
    api.call("POST", f"/findings/{part}/merge", {"into": kept})
    watch = api.call("POST", "/findings", {"title": "Tests", "query": "pytest"}).json()["id"]

    purge_source(Source.objects.get(path=tmp_path / "first"), by=admin)
    assert {each["id"]: each["sessions"] for each in api.items("/findings")} == {kept: 3, watch: 0}
    assert "ruff" in api.get(f"/findings/{kept}")["title"]

    purge_source(Source.objects.get(), by=admin)
    assert [finding.pk for finding in Finding.objects.all()] == [watch]


def test_nothing_outlives_withdrawn_text(store, api):
    api.call("POST", f"/findings/{plant(store)}/comments", {"body": "It says pytest is missing"})

    narrow_sessions(Source.objects.get(), list(Session.objects.all()), "totals")

    assert not any(model.objects.exists() for model in (Occurrence, Finding, Comment))


def test_masking_again_takes_a_findings_words_and_keeps_its_comments(store, api):
    with earlier_rules():
        for number in range(3):
            talk = Transcript(store, f"s{number}").prompt("Test it")
            talk.call("Bash", {"command": f"pytest --token {SECRET}"}, missing("pytest"), failed=True)
        examine(store)
    finding = Occurrence.objects.filter(finding__kind="failure", detail__contains=SECRET)[0].finding_id
    api.call("POST", f"/findings/{finding}/comments", {"body": f"Try mysql -p{SECRET}"})

    remask_if_needed()
    assert SECRET[:6] not in everything_stored()

    examine(store)
    assert "pytest" in api.get(f"/findings/{finding}")["title"]
    assert len(api.items(f"/findings/{finding}/comments")) == 1
