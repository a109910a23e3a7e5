import json
import re
from datetime import timedelta
from importlib import metadata

import pytest
from django.apps import apps
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from apps.ingest.renaming import rename_session
from apps.purge.removal import expire_sessions, purge_session, purge_source
from apps.search import index
from apps.sources.models import Source
from apps.sync.run import sync_source
from apps.usage.models import Request
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.pushing import figures, forget, mirrored
from tests.support.stores import import_store


@pytest.fixture
def transcript(tmp_path):
    """Every name and text in it has the word "hush"."""
    root = tmp_path / "hush-store"
    (root / "agents").mkdir(parents=True)
    (root / "agents" / "hush.md").write_text("---\nname: hush\ndescription: hush\n---\nhush")
    transcript = Transcript(root, "hush-id", cwd="/home/hush/hush").prompt("hush prompt", gitBranch="hush")
    transcript.call("Bash", {"command": "hush"}, "hush error", failed=True, call_id="hush-call")
    transcript.call("Write", {"file_path": "/home/hush/hush.py", "content": "hush"}).reply("hush reply")
    with transcript.path.open("a") as file:
        file.write("hush, a damaged line\n")
    return transcript


@pytest.fixture
def source(transcript, reviewer):
    return import_store(transcript.path.parents[2], owner=reviewer)


def share(source, visibility):
    Source.objects.filter(pk=source.pk).update(visibility=visibility)


def test_nothing_of_a_private_source_leaves(source, laptop):
    share(source, "private")

    assert "stays on this machine" in laptop.push()
    assert laptop.addresses == ["/api/v1/push/sources", "/api/v1/push/machine"]
    assert json.loads(laptop.sent) == {
        "name": "laptop",
        "version": metadata.version("tracedesk"),
        "sources": [],
        "withdrawals": 0,
    }


def test_totals_send_figures_and_no_word_id_or_plain_hash(source, laptop):
    share(source, "totals")

    laptop.push()

    assert "hush" not in laptop.sent
    steps = source.sessions.get().steps
    assert not [step for step in steps if step.key in laptop.sent or str(step.digest) in laptop.sent]
    assert figures(laptop.copy) == figures(source)


@pytest.mark.parametrize("at_first", ["team", "totals"])
def test_the_server_shows_totals_under_words_and_not_under_their_aliases(source, laptop, client, reviewer, at_first):
    for visibility in (at_first, "totals"):
        share(source, visibility)
        laptop.push()
    client.force_login(reviewer)

    assert laptop.copy.sessions.get().title == "Session shared as totals only"
    assert [path for path in ("/", "/sources/") if "totals-" in client.get(path).text] == []


@pytest.mark.parametrize("visibility", ["totals", "private"])
def test_narrowing_on_the_laptop_removes_every_word_from_the_server(source, transcript, laptop, reviewer, visibility):
    Transcript(source.root, "hush-purged").prompt("hush")
    Transcript(source.root, "hush-only-on-the-server").prompt("hush").reply("hush")
    laptop.push()
    purge_session(laptop.copy.sessions.get(native_id="hush-purged"), by=reviewer)
    forget(source, "hush-only-on-the-server")
    before = figures(laptop.copy)
    share(source, visibility)

    laptop.push()

    purge_source(Source.objects.get(pk=source.pk), by=reviewer)
    laptops_own = {"AuditEntry", "DismissedStore"}
    for model in (each for each in apps.get_models() if each.__name__ not in laptops_own):
        rows = [
            [bytes(v) if isinstance(v, memoryview) else v for v in row] for row in model._base_manager.values_list()
        ]
        assert not re.search("hush", repr(rows)), model
    assert Api(reviewer).items("/search", q="hush") == []
    assert (laptop.copy.visibility, figures(laptop.copy), index.check()) == (visibility, before, [])


def test_widening_again_brings_the_text_back_to_the_same_session(source, laptop, admin):
    laptop.push()
    session = laptop.copy.sessions.get()
    Api(admin).call("POST", f"/sessions/{session.pk}/comments", {"step_key": session.steps[0].key, "body": "Why?"})
    share(source, "private")
    laptop.push()
    assert "stays on this machine" in laptop.push()
    share(source, "team")

    laptop.push()

    assert mirrored(laptop.copy) == mirrored(source)
    assert [each["detached"] for each in Api(admin).items(f"/sessions/{session.pk}/comments")] == [False]


def test_narrowing_on_the_server_outlasts_pushes_until_the_owner_widens_it(source, laptop):
    laptop.push()
    share(laptop.copy, "private")
    for visibility in ("team", "totals", "team"):
        share(source, visibility)
        assert "narrowed to private on the server" in laptop.push()
        assert laptop.copy.visibility == "private"

    share(laptop.copy, "team")
    laptop.push()

    assert laptop.copy.visibility == "team"


@pytest.mark.parametrize(("before", "after"), [("team", "team"), ("team", "totals"), ("totals", "team")])
def test_a_purged_session_is_not_even_sent_again(source, transcript, laptop, admin, before, after):
    share(source, before)
    laptop.push()
    purge_session(laptop.copy.sessions.get(), by=admin)
    share(source, after)
    transcript.prompt("later")

    assert "1 purged on the server" in laptop.push()
    assert "later" not in laptop.sent
    assert not laptop.copy.sessions.exists()


@pytest.mark.parametrize("after", ["team", "totals"])
def test_a_purged_source_stays_purged(source, laptop, admin, after):
    laptop.push()
    purge_source(laptop.copy, by=admin)
    share(source, after)

    assert "purged on the server" in laptop.push()
    assert not Source.objects.exclude(machine="").exists()


def test_an_expired_session_returns_only_when_it_is_used_again(store, laptop):
    transcript = Transcript(store, start=timezone.now() - timedelta(days=60)).prompt("old")
    source = import_store(store)
    laptop.push()
    Source.objects.filter(machine="laptop").update(retention_days=30)
    assert expire_sessions(laptop.copy) == 1
    transcript.prompt("old too")
    laptop.push()
    assert not laptop.copy.sessions.exists()

    transcript.now = timezone.now()
    transcript.prompt("new")
    laptop.push()

    assert mirrored(laptop.copy) == mirrored(source)


@pytest.mark.parametrize("visibility", ["team", "totals"])
def test_a_requests_service_tier_and_searches_are_priced_on_the_server_too(source, laptop, visibility):
    share(source, visibility)
    Request.objects.update(model="claude-opus-4-8", tier="fast", web_searches=1)

    laptop.push()

    fast_tokens = 10 * 10 + 100 * 1 + 5 * 50
    assert laptop.copy.sessions.get().estimated_cost_microdollars == 3 * (fast_tokens + 10_000)


def test_a_title_given_on_the_server_outlasts_a_push_but_not_the_taking_back_of_text(
    source, transcript, laptop, reviewer
):
    laptop.push()
    rename_session(reviewer, laptop.copy.sessions.get(), "Overnight baskets")
    transcript.prompt("hush again")
    sync_source(source)

    laptop.push()
    assert laptop.copy.sessions.values_list("title", "prompts").get() == ("Overnight baskets", 2)

    share(source, "totals")
    laptop.push()
    assert (laptop.copy.sessions.get().given_title, index.check()) == ("", [])


def test_a_push_asks_the_server_for_the_jobs_that_follow_a_sync(store, laptop):
    Transcript(store).prompt("Hello")
    import_store(store)

    laptop.push()

    assert DBTaskResult.objects.get(task_path__endswith="retention").run_after < timezone.now() + timedelta(minutes=1)


def test_what_the_laptop_found_to_be_work_is_no_waiting_on_the_server(store, laptop):
    Transcript(store).prompt("Review").call("Skill", {"skill": "review"})
    # As a skill that ran in a subagent of its own is stored.
    import_store(store).sessions.get().steps.filter(kind="call").update(duration_ms=90_000, derived=True)

    laptop.push()

    assert laptop.copy.sessions.values_list("tool_ms", "waiting_ms").get() == (90_000, 0)
