import pytest

from apps.findings.detectors.careless_commits import FAILING as WHILE_FAILING
from apps.findings.detectors.careless_commits import UNCHECKED
from apps.findings.examining import examine_sessions
from tests.findings.sighted import examine, sighted
from tests.formats.claude_code.writer import Transcript
from tests.outcomes.work import FAILING, PASSING, edit, run
from tests.support.stores import import_store

pytestmark = pytest.mark.django_db

NO_DATABASE = "Error: connect ECONNREFUSED 127.0.0.1:5432"


def commit(story, subject, printed=""):
    return run(story, f"git commit -am '{subject}'", f"{printed}[fix 1a2b3c4] {subject}\n 1 file changed")


def test_a_loop_is_sighted_once_also_when_it_spans_syncs(store):
    story = Transcript(store).prompt("migrate")
    for _ in range(2):
        run(story, "make migrate", NO_DATABASE, failed=True)
    examine(store)
    assert sighted("waste", "title") == []

    for _ in range(3):
        run(story, "make migrate", NO_DATABASE, failed=True)
    for _ in range(5):
        story.call("Read", {"file_path": "/home/dev/shop/db.py"})
    examine(store)
    assert sighted("waste", "title", "lost_ms") == [
        ("`make migrate` is tried again and again, unchanged, while it fails", 4000),
        ("`Read` is repeated in a loop, with the same result", 8000),
    ]


def test_fixing_paging_and_waiting_are_no_loops(store):
    story = Transcript(store).prompt("fix it")
    for _ in range(5):
        edit(run(story, "pytest", FAILING, failed=True))
    for page in range(5):
        story.call("Read", {"file_path": "/home/dev/shop/db.py", "offset": page})
    for _ in range(5):
        run(story, "sleep 30; gh pr checks", "pending")
    examine(store)
    assert sighted("waste", "title") == []


def test_commits_with_checks_failing_or_not_run_whichever_job_runs_first(store):
    story = Transcript(store).prompt("go")
    commit(run(edit(story), "pytest", FAILING, failed=True), "Red")
    commit(run(run(edit(story), "pytest", FAILING, failed=True), "pytest", PASSING), "Green")
    commit(edit(run(story, "pytest", PASSING)), "Stale")
    commit(story, "Nothing edited")
    commit(edit(story, "/home/dev/shop/README.md"), "Only words")
    commit(edit(story), "Hooked", printed="ruff........Passed\n")
    run(edit(story), "pytest && git commit -m Both", f"{PASSING}\n[fix 1a2b3c4] Both")
    import_store(store)
    examine_sessions()

    assert sighted("waste", "title", "detail") == [
        (WHILE_FAILING, "tests failed: 1a2b3c4 Red"),
        (UNCHECKED, "1a2b3c4 Stale"),
    ]
