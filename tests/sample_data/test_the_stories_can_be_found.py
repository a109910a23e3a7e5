import re
from datetime import timedelta

from django.utils import timezone

from apps.configs.models import Entry
from apps.reviews.models import Queue
from apps.samples.history import REMOTE
from apps.samples.stores import sample_stores, write_sessions
from apps.sessions.models import Session, Step
from apps.sources.models import Problem, Source
from apps.stores.discovery import find_stores


def test_a_tech_lead_finds_every_story(api, signed_in):
    """One test, because a load takes seconds."""
    assert api.call("POST", "/samples").json() == {"loaded": True, "changed": True}
    every_kind_imports_cleanly()
    one_file_has_a_history(api)
    yesterday_is_explained(api)
    one_server_is_slow_and_one_fails(api)
    the_prompt_change_shows_an_effect(api)
    work_waits_for_the_loader(api)
    the_secret_is_masked(signed_in)
    commits_lead_to_their_sessions(api)
    one_session_left_a_test_failing(api)
    the_week_has_findings_and_sessions_to_read(api)


def every_kind_imports_cleanly():
    kinds = {"arc-llama", "claude-code", "crabtalk", "tinyagents", "tinycortex", "vtcode"}
    assert set(Session.objects.values_list("source__kind", flat=True)) == kinds
    assert not Source.objects.exclude(sample=True, writable=True).exclude(sample=True, kind="repository").exists()
    assert not Problem.objects.exists()
    assert [entry for entry in Entry.objects.all() if entry.faults] == []
    titles = list(Session.objects.top_level().values_list("title", flat=True))
    assert len(set(titles)) == len(titles) >= 60
    assert not Session.objects.filter(active_at__gt=timezone.now()).exists()
    assert not Session.objects.filter(source__kind="claude-code", unpriced_requests__gt=0).exists()
    assert Session.objects.filter(shares_history=True).count() == 2
    assert {"compaction", "thinking", "lesson", "checkpoint"} <= set(Step.objects.values_list("kind", flat=True))


def one_file_has_a_history(api):
    assert {file["path"]: file["sessions"] for file in api.items("/files")}["shop/cart/totals.py"] == 3


def yesterday_is_explained(api):
    day = api.get(f"/usage/days/{timezone.localdate() - timedelta(days=1)}")
    loop = Session.objects.order_by("-repeated_failures")[0]
    assert day["unusual"]
    assert loop.total_cost_microdollars > 5 * day["usual_cost_microdollars"]
    assert (loop.repeated_failures, loop.no_cache_reads) == (31, True)


def one_server_is_slow_and_one_fails(api):
    tools = api.items("/tools")
    assert max(tools, key=lambda tool: tool["p50_ms"] or 0)["server"] == "warehouse"
    assert max(tools, key=lambda tool: tool["failure_rate"] or 0)["server"] == "tracker"
    assert {server["name"] for server in api.items("/mcp-servers")} == {"warehouse", "tracker"}


def the_prompt_change_shows_an_effect(api):
    route = f"/configs/{Entry.objects.get(name='test-runner').pk}/effect"
    effect = api.get(route)
    assert min(effect["before"]["sessions"], effect["after"]["sessions"]) >= 12
    assert {each["key"]: each["outcome"] for each in effect["measures"]}["failed_calls"] == "lower"
    assert [each["outcome"] for each in effect["measures"] if each["unit"] == "score"] == ["higher"]
    assert api.call("POST", f"{route}/queue", {}).status_code == 201


def work_waits_for_the_loader(api):
    inbox = api.get("/inbox")
    assert (len(inbox["notifications"]), len(inbox["sessions"])) == (1, 1)
    queue = Queue.objects.get(name="Recent work (sample)")
    assert queue.items.count() == 20
    assert queue.reviews_per_session == queue.reviewers.count()
    assert queue.items.filter(reviews__state="submitted").exists()


def the_secret_is_masked(client):
    session = Session.objects.get(title="Find out why sandbox payments are declined")
    assert "GATEWAY_KEY=sk_test_" in (session.source.root / session.path).read_text()
    secret = (session.source.root / session.path).read_text().partition("sk_test_")[2][:32]
    page = client.get(session.get_absolute_url(), {"step": session.steps.get(summary="cat .env").key}).text
    assert "GATEWAY_KEY" in page
    assert secret not in page


def commits_lead_to_their_sessions(api):
    commits = {commit["subject"]: commit for commit in api.items("/commits")}
    unlinked = {subject for subject, commit in commits.items() if not commit["sessions"]}
    assert unlinked == {"Open the web shop"}
    assert commits["Ship to Austria"]["sessions"][0]["title"] == "Ship to Austria"
    assert "printed this hash" in commits["Book each payment event once"]["sessions"][0]["evidence"]
    merged, still_open = (api.get("/pull-request", url=f"{REMOTE}/pull/{number}") for number in (48, 57))
    assert merged["merge_sha"]
    assert [commit["subject"] for commit in still_open["commits"]] == ["Let a gift card pay part of an order"]


def one_session_left_a_test_failing(api):
    assert [each["title"] for each in api.items("/sessions", checks_failing="true")] == ["Keep carts for two weeks"]


def the_week_has_findings_and_sessions_to_read(api):
    assert {"failure", "correction", "risk", "secret", "waste"} <= {each["kind"] for each in api.items("/findings")}
    week = api.get("/overview")
    assert {"back", "new"} <= {each["movement"] for each in week["findings"]}
    assert len(week["sessions"]) == 5
    assert week["pull_requests"] == 3
    assert [each["name"] for each in week["config_changes"]] == ["CLAUDE.md", "test-runner"]


def test_without_git_the_sessions_still_print_their_commits(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    write_sessions(tmp_path, timezone.localtime())

    transcripts = "".join(path.read_text() for path in tmp_path.rglob("*.jsonl"))
    assert re.search(r"\[fix/webhook-replay [0-9a-f]{7}\] Book each", transcripts)
    assert not list((tmp_path / "webshop.git").iterdir())


def test_the_stores_are_recognised_and_the_same_each_time(tmp_path):
    now, contents = timezone.localtime(), []
    for root in (tmp_path / "first", tmp_path / "second"):
        write_sessions(root, now)
        contents.append({path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()})
    assert contents[0] == contents[1]
    assert {store.kind for store in find_stores(root)} == set(sample_stores())
