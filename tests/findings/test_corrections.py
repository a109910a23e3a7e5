import pytest

from apps.findings.detectors.asking import asked_in
from apps.findings.models import Occurrence
from apps.push.server.stripping import _strip
from apps.sync.run import run_jobs_after_sync
from tests.findings.teams import Refused, Team, noise
from tests.formats.claude_code.writer import Transcript
from tests.outcomes.work import REFUSAL


@pytest.fixture
def team(db, tmp_path, monkeypatch):
    monkeypatch.setattr("apps.core.long_writes.PAUSE_S", 0)
    return Team(tmp_path)


def test_a_command_that_people_refuse_is_one_finding_in_three_formats(team):
    for number, said in enumerate(["too slow", "that takes ages", "CI does this"]):
        team.work([*noise(number), Refused(f"cd /home/p{number} && make integration -j{number} | tail", said)])

    [found] = team.findings()

    assert (found.finding.kind, found.sessions, found.refused) == ("correction", 3, 3)
    titles = dict(found.finding.occurrences.values_list("detail", "title"))
    assert titles["cd /home/p0 && make integration -j0 | tail: “too slow”"] == "People refuse `make integration`"


@pytest.mark.parametrize(
    ("commands", "subject"),
    [
        (["npm install a", "npm i b", "npm add c"], "`npm install`"),
        (["git push --force", "git push -f origin a", "git push --force-with-lease"], "`git push --force`"),
    ],
)
def test_a_refused_command_is_named_alike_in_each_spelling(team, commands, subject):
    for command in commands:
        team.work([Refused(command)])

    [found] = [each for each in team.findings() if each.finding.kind == "correction"]

    assert found.title.endswith(subject)
    assert found.sessions == 3


def test_a_hooks_refusals_are_grouped_by_what_it_said(team):
    for command in ("pip install a", "pip install b", "conda install c"):
        team.work([Refused(command, hook="Add packages with uv")])

    [found] = team.findings()

    assert (found.title, found.sessions) == ("A hook refuses `pip install`: “Add packages with uv”", 3)


def test_one_request_in_several_wordings_is_one_finding(team):
    team.work([Refused("npm install", "No, use pnpm here")])
    team.work([Refused("yarn add left-pad", "we use pnpm, not yarn")])
    team.work([Refused("npx tsc", "Please use pnpm.")])

    [found] = team.findings()

    assert (found.title, found.sessions) == ("People step in to say “Please use pnpm”", 3)


def test_refusals_in_one_session_do_not_recur(team):
    team.work([Refused("make integration", "too slow")] * 5)

    assert team.findings() == []


def test_an_edit_is_refused_by_its_file_and_a_plan_is_not_refused_at_all(team):
    for name in ("ana", "bo", "cy"):
        story = Transcript(team.root / "claude", name, cwd=f"/home/{name}/shop").prompt(f"Go, {name}")
        story.call("ExitPlanMode", {"plan": "# Round once"}, REFUSAL, failed=True)
        story.call("Bash", {"command": f"ls {name}"}, REFUSAL, failed=True)
        story.call("Write", {"file_path": f"/home/{name}/shop/uv.lock", "content": "a"}, REFUSAL, failed=True)

    assert [each.title for each in team.findings()] == ["People refuse edits to `uv.lock`"]


def test_a_session_reduced_to_totals_keeps_no_correction(team):
    team.work([Refused("make integration", "don't run the slow tests")])
    team.findings()
    [source] = team.sources.values()
    session = source.sessions.get()

    _strip(source, session, {session.pk: "bare"})
    run_jobs_after_sync()

    assert not Occurrence.objects.exists()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("add a test please", "and can you write tests for this?"),
        ("Don’t amend commits", "oh, please stop amending the commit - it breaks the links"),
        ("rebase from main first", "we need to rebase on main now"),
        ("bitte keine Kommentare im Code", "Keine Kommentare im Code, bitte!"),
    ],
)
def test_these_ask_for_the_same(one, other):
    assert asked_in(one).key == asked_in(other).key


@pytest.mark.parametrize(("one", "other"), [("use mocks", "don't use mocks"), ("use pnpm", "use yarn")])
def test_these_do_not(one, other):
    assert asked_in(one).key != asked_in(other).key


@pytest.mark.parametrize("text", ["", "continue", "sorry, go ahead", "wait let's discuss", "try again now", "no"])
def test_these_ask_for_nothing(text):
    assert asked_in(text) is None


def test_a_persons_path_is_not_in_the_words():
    assert asked_in("never edit files in /home/ana/shop/vendor").words == "never edit files in …"
