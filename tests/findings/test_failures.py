from datetime import timedelta

import pytest
from django.utils import timezone

from apps.findings.examining import Reading
from apps.findings.models import Finding, Occurrence, State
from apps.push.server.stripping import _strip
from apps.sessions.models import Step
from apps.sync.run import run_jobs_after_sync
from tests.findings.teams import Edit, Run, Team, noise
from tests.formats.claude_code.writer import Transcript
from tests.outcomes.work import edit, run

LINT = "tax.py:3:1: F401 `os` imported but unused\nFound 1 error."


@pytest.fixture
def team(db, tmp_path, monkeypatch):
    monkeypatch.setattr("apps.core.long_writes.PAUSE_S", 0)
    return Team(tmp_path)


def not_found(number):
    shell = (
        "(eval):1: command not found: pytest",
        "bash: line 1: pytest: command not found",
        "sh: 1: pytest: not found",
    )
    return [Run(f"pytest tests/test_{number}.py", shell[number % 3], 127), Run("uv run pytest", "5 passed in 0.1s")]


def missing_module(number):
    traceback = f'Traceback (most recent call last):\n  File "/home/p{number}/seed.py", line {number}\n'
    failed = Run("python seed.py", f"{traceback}ModuleNotFoundError: No module named 'yaml'", 1)
    return [failed, Run("uv run python seed.py")]


def wrong_flag(number):
    return [Run(f"gh pr diff {number} --stat | head", "unknown flag: --stat"), Run(f"gh pr diff {number}")]


def wrong_folder(number):
    output = f"npm error enoent Could not read package.json: ENOENT, open '/home/p{number}/shop/package.json'"
    return [Run("npm install", output, 254), Run("cd web && npm install")]


def own_error(number):
    output = f"ledgerctl: schema {number * 37} in /home/p{number}/db is behind (request {number}f3a9c), migrate first"
    return [Run(f"ledgerctl post {number}", output, 2), Run("ledgerctl --migrate post")]


def crash_that_no_edit_cures(number):
    failed = Run("pytest", f"E   ValueError: no region given in run {number}\n1 failed in 0.1s", 1)
    return [failed, Run("REGION=eu pytest", "5 passed in 0.1s")]


@pytest.mark.parametrize(
    ("mistake", "title"),
    [
        (not_found, "`pytest` is not found when agents run it"),
        (missing_module, "The module `yaml` is missing when agents need it"),
        (wrong_flag, "Agents give `gh pr diff` the option `--stat`, which it does not have"),
        (wrong_folder, "`npm install` is run in the wrong folder"),
        (own_error, "`ledgerctl` fails with “ledgerctl: schema … in … is behind (request …), migrate first”"),
        (crash_that_no_edit_cures, "`pytest` fails with “ValueError: no region given in run …”"),
    ],
)
def test_a_mistake_is_the_one_finding_among_noise_in_three_formats(team, mistake, title):
    for number in range(3):
        team.work([*noise(number), *mistake(number)])

    [found] = team.findings()

    assert (found.title, found.sessions, found.people) == (title, 3, 3)
    for occurrence in Occurrence.objects.filter(finding=found.finding):
        number = int(occurrence.session.native_id[1:])
        assert Step.objects.get(pk=occurrence.recovery_step_id).summary == mistake(number)[1].command


def test_a_mistake_in_two_of_one_persons_six_sessions_is_found(team):
    for number in range(6):
        story = Transcript(team.root / "claude", f"s{number}").prompt(f"Seed {number}")
        run(story, f"./seed.sh {number}", "KeyError: 'DATABASE_URL'" if number < 2 else "done", failed=number < 2)

    [found] = team.findings()

    assert (found.title, found.sessions, found.people) == ("`DATABASE_URL` is not set when agents need it", 2, 1)


def test_a_mistake_in_a_third_of_the_sessions_is_found_fixed_and_comes_back(team):
    for number in range(9):
        team.work([*noise(number), *(not_found(number) if number < 3 else [])])
    [found] = team.findings()
    Finding.objects.filter(pk=found.finding.pk).update(state=State.FIXED, fixed_at=timezone.now())
    later = timezone.now() + timedelta(days=1)

    team.work(noise(3), start=later)
    assert [each.state for each in team.findings()] == [State.FIXED]

    team.work(not_found(4), start=later)
    assert [(each.finding, each.state) for each in team.findings()] == [(found.finding, State.CAME_BACK)]


def test_a_vague_error_of_a_test_that_an_edit_cures_is_ordinary_work(team):
    for _ in range(3):
        failed = Run("pytest", "E   shop.CartError: empty\n1 failed in 0.1s", 1)
        team.work([failed, Run("cat tax.py"), Edit(), Run("pytest", "5 passed in 0.1s")])

    assert team.findings() == []


def test_a_piped_lint_failure_gets_its_recovery_from_a_later_turn_without_being_unpacked_again(team, monkeypatch):
    story = Transcript(team.root / "claude").prompt("Tidy up")
    run(story, "ruff check . | tail", LINT)
    team.findings()
    [failed] = set(Occurrence.objects.values_list("step", flat=True))
    unpacked = []
    with_bodies = Reading.with_bodies

    def noting(reading, steps, **options):
        unpacked.extend(step.id for step in steps)
        return with_bodies(reading, steps, **options)

    monkeypatch.setattr(Reading, "with_bodies", noting)
    run(edit(story), "ruff check .", "All checks passed!", call_id="green")
    team.findings()

    recovery = Step.objects.get(key="green").pk
    assert set(Occurrence.objects.values_list("title", "step", "recovery_step_id")) == {
        ("Agents' code breaks the lint rule `F401`", failed, recovery),
        ("Agents' changes fail `ruff check`", failed, recovery),
    }
    assert failed not in unpacked


def test_tries_before_one_recovery_are_paid_for_once(team):
    story = Transcript(team.root / "claude").prompt("Test it")
    run(story, "pytest", "bash: pytest: command not found", failed=True, seconds=10)
    run(story, "pytest -q", "bash: pytest: command not found", failed=True, seconds=10)
    run(story, "uv run pytest", "5 passed in 0.1s", seconds=300)
    team.findings()

    first, second = Occurrence.objects.order_by("step")

    assert (first.lost_ms, second.lost_ms) == (22_000, None)
    assert first.lost_microdollars == first.session.total_cost_microdollars * 2 // 3
    assert second.lost_microdollars is None


def test_the_time_that_a_person_is_away_is_not_lost(team):
    story = Transcript(team.root / "claude").prompt("Test it")
    run(story, "pytest", "bash: pytest: command not found", failed=True).reply("It is not installed.")
    run(story.prompt("Use uv", seconds=5_000), "uv run pytest", "5 passed in 0.1s")
    team.findings()

    assert Occurrence.objects.get().lost_ms == 2_000


def test_a_missing_file_is_named_from_its_project_and_never_outside_it(team):
    for name in ("ana", "bo", "cy"):
        story = Transcript(team.root / "claude", name, cwd=f"/home/{name}/shop").prompt(f"Look, {name}")
        for path in (f"/home/{name}/shop/docs/setup.md", f"/home/{name}/notes.md"):
            story.call("Read", {"file_path": path}, "File does not exist.", failed=True)

    assert [each.title for each in team.findings()] == [
        "Agents look for `docs/setup.md`, which does not exist",
        "Agents guess at paths that do not exist",
    ]


def test_an_error_that_a_command_only_shows_is_no_failure(team):
    for _ in range(3):
        team.work([Run("cat ci.log | tail -1", "bash: pytest: command not found")])

    assert team.findings() == []


def test_a_session_reduced_to_totals_keeps_no_sighting(team):
    team.work([*not_found(0), Run("ruff check . | tail", LINT)])
    team.findings()
    [source] = team.sources.values()
    session = source.sessions.get()

    _strip(source, session, {session.pk: "bare"})
    run_jobs_after_sync()

    assert not Occurrence.objects.exists()
