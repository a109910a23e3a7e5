from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.db import connections

from apps.accounts.models import AuditEntry
from apps.core.locks import lock
from apps.findings.examining import examine_sessions
from apps.findings.models import Examined, Finding, Occurrence
from apps.findings.watching import create_watch, delete_watch, settle_watch
from apps.lib.errors import Forbidden, Invalid, NotFound
from apps.sessions.models import Session
from tests.findings.sighted import examine, sighted
from tests.formats.claude_code.writer import Transcript
from tests.outcomes.work import run

QUERIES = [
    'command:"git push"',
    'command:"git push" branch:main',
    '"rounding error"',
    "rounding invoice",
    "rounding -flaky",
    "branch:main",
    "-is:failed",
    "tool:bash is:failed",
    "file:tax.py",
]


def test_a_watch_has_the_sessions_that_its_search_finds_as_they_grow(store, admin, api):
    def assert_agreement():
        for query, finding in watches.items():
            searched = {item["session_id"] for item in api.items("/search", q=query)}
            assert set(finding.occurrences.values_list("session", flat=True)) == searched, query

    first = Transcript(store, "s1").prompt("a rounding error", gitBranch="main")
    run(first, "git push")
    second = Transcript(store, "s2").prompt("the invoice", gitBranch="fix").reply("git push")
    examine(store)
    watches = {query: create_watch("Watched", query, by=admin) for query in QUERIES}
    assert_agreement()

    run(first.prompt("it is flaky"), "git push -u origin", "rejected", failed=True)
    run(second.reply("a rounding error"), "git push").call("Read", {"file_path": "/home/dev/shop/tax.py"})
    examine(store)
    assert_agreement()
    assert watches[QUERIES[0]].occurrences.count() == 3


def test_a_new_watch_has_nothing_examined_again(store, reviewer):
    run(Transcript(store, "s1").prompt("ship"), "git push")
    examine(store)
    version = Examined.objects.get().version

    create_watch(" Pushes ", 'command:"git push"', by=reviewer)
    assert sighted("watch", "title", "detail") == [("Pushes", "git push")]
    examine_sessions()
    assert Examined.objects.get().version == version


def test_a_watch_made_during_an_examination_is_filled_again_after_it(store, admin):
    run(Transcript(store, "s1").prompt("ship"), "git push")
    examine(store)
    with ThreadPoolExecutor(1) as examiner:
        held = ExitStack()
        examiner.submit(lambda: held.enter_context(lock(f"job-{examine_sessions.module_path}"))).result()
        create_watch("Pushes", "command:git", by=admin)
        assert Occurrence.objects.all().delete()[0] == 1
        examiner.submit(held.close).result()
        examiner.submit(connections.close_all).result()
    settle_watch.drain()
    assert sighted("watch", "detail") == ["git push"]


def test_a_session_without_text_is_not_watched(store, admin):
    run(Transcript(store, "s1").prompt("ship"), "git push")
    examine(store)
    Session.objects.update(offered="totals")
    assert not create_watch("Pushes", "command:git", by=admin).occurrences.exists()


def test_who_makes_and_deletes_watches(admin, reviewer, viewer):
    with pytest.raises(Forbidden):
        create_watch("Pushes", "push", by=viewer)
    for title, query in [("", "push"), ("Pushes", " "), ("x" * 201, "push"), ("Key", "ghp_" + "a1B2" * 9)]:
        with pytest.raises(Invalid):
            create_watch(title, query, by=admin)
    with pytest.raises(Forbidden):
        delete_watch(create_watch("Kept", "push", by=admin), by=reviewer)
    finding = create_watch("Pushes", "push", by=reviewer)

    delete_watch(finding, by=admin)

    with pytest.raises(NotFound):
        delete_watch(finding, by=admin)
    assert Finding.objects.get().watch.title == "Kept"
    assert AuditEntry.objects.filter(action__startswith="watch.").count() == 3
