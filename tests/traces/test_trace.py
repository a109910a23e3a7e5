import pytest

from tests.support.stores import import_store
from tests.traces.reading import words_of


def use(call_id):
    return {"type": "tool_use", "id": call_id, "name": "Grep", "input": {"pattern": call_id}}


def test_parallel_calls_count_once_and_the_time_before_a_prompt_is_idle(chat, imported, api, signed_in):
    chat.prompt("Go").reply([use("a"), use("b")], seconds=2).result("a", "ok", seconds=5).result("b", "ok", seconds=3)
    chat.prompt("More", seconds=600).reply("Done", seconds=4)
    session = imported()
    trace = api.get(f"/sessions/{session.pk}/trace")
    rows = [(span["kind"], span["turn"], span["duration_ms"]) for span in trace["items"]]
    assert rows[:4] == [("prompt", 1, None), ("model", 1, 2000), ("call", 1, 5000), ("call", 1, 8000)]
    assert rows[4:] == [("prompt", 2, None), ("model", 2, 4000)]
    assert [trace["totals"][f"{name}_ms"] for name in ("model", "tool", "idle", "unknown")] == [6000, 8000, 600_000, 0]
    assert trace["totals"]["active_ms"] == session.active_ms == 14_000
    assert trace["items"][1]["tokens"] == {"input": 10, "cache_read": 100, "cache_write": 0, "output": 5}
    slowest = api.items(f"/sessions/{session.pk}/trace", sort="slowest", limit=3)
    assert [span["duration_ms"] for span in slowest] == [8000, 5000, 4000, 2000]
    assert "Idle 10m 00s" in words_of(signed_in.get(f"/sessions/{session.pk}/trace/"))


def test_the_split_agrees_with_the_session_and_its_prompts_add_up(chat, imported, api, signed_in):
    chat.prompt("Go").reply([use("a"), use("b")], seconds=2).result("a", "ok", seconds=5).result("b", "ok", seconds=3)
    chat.call("AskUserQuestion", {"questions": []}, seconds=90)
    chat.prompt("More", seconds=30).call("Read", {"file_path": "a.py"}, seconds=7200).reply("Done", seconds=4)
    session = imported()
    trace = api.get(f"/sessions/{session.pk}/trace")
    prompts = api.items(f"/sessions/{session.pk}/trace/prompts")

    assert (session.active_ms, session.waiting_ms, session.tool_ms) == (16_000, 7_290_000, 13_000)
    assert [trace["totals"][f"{name}_ms"] for name in ("active", "waiting", "idle")] == [16_000, 7_290_000, 30_000]
    figures = [(each["summary"], each["model_ms"], each["tool_ms"], each["waiting_ms"]) for each in prompts]
    assert figures == [("Go", 3000, 8000, 90_000), ("More", 5000, None, 7_200_000)]
    assert sum(each["tokens"]["output"] for each in prompts) == session.output_tokens
    page = words_of(signed_in.get(f"/sessions/{session.pk}/trace/"))
    assert "Working 16s Model 8.0s 50% Tools 8.0s 50% Waiting 2h 02m Idle 30s" in page
    assert "added up, they took 13s" in page
    assert "The time of 1 call is unknown" in page
    assert "Read a.py waited 2h 00m unknown" in page


@pytest.mark.parametrize("status", ["denied", "cancelled"])
def test_a_call_that_never_ran_is_no_failure(chat, imported, signed_in, status):
    chat.prompt("Go").call("Bash", {"command": "git push"}, "No", failed=True)
    session = imported()
    address = f"/sessions/{session.pk}/trace/"
    assert "1 failed" in signed_in.get(address).text

    session.steps.filter(kind="call").update(status=status, duration_ms=None)

    response = signed_in.get(address)
    rows = response.text.partition('class="trace-rows"')[2].partition("<aside")[0]
    assert "failed" not in rows.lower()
    assert "unknown" not in rows
    assert f"git push {status}" in words_of(response)


def test_shell_calls_go_by_what_they_ran(chat, imported, signed_in):
    chat.prompt("Go").call("Bash", {"command": "go test ./cart"}, seconds=20).call("Bash", {"command": "git status"})
    chat.call("Bash", {"command": "cd api && go test ./..."}, seconds=30)
    address = f"/sessions/{imported().pk}/trace/"

    assert "Most tool time go test 2 calls 50s git status 1 call 1.0s" in words_of(signed_in.get(address))
    slowest = signed_in.get(address, {"sort": "slowest", "tool": "go test"}).context["spans"]
    assert [(span.label, span.target) for span in slowest] == [
        ("go test", "$ cd api && go test ./..."),
        ("go test", "./cart"),
    ]


def test_a_housekeeping_command_is_no_prompt(chat, imported, api, signed_in):
    chat.prompt("Go").reply("Done").prompt("<command-name>/compact</command-name>", seconds=1800)
    chat.line("system", 0, subtype="compact_boundary").prompt("More", seconds=1800).reply("Done")
    address = f"/sessions/{imported().pk}/trace"

    assert [(each["turn"], each["summary"]) for each in api.items(f"{address}/prompts")] == [(1, "Go"), (2, "More")]
    assert "Idle 1h 00m 2 More" in words_of(signed_in.get(f"{address}/"))


def test_compacting_in_mid_work_is_the_models_time_but_not_after_its_last_word(chat, imported, api):
    boundary = {"subtype": "compact_boundary", "compactMetadata": {"trigger": "auto"}}
    chat.prompt("Go").call("Bash", {"command": "ls"}).line("system", 90, **boundary)
    chat.prompt("So far", seconds=0, isCompactSummary=True).reply("Done").line("system", 600, **boundary)
    totals = api.get(f"/sessions/{imported().pk}/trace")["totals"]
    assert (totals["model_ms"], totals["idle_ms"]) == (92_000, 600_000)


def test_short_pauses_are_stated_apart(chat, imported, signed_in):
    chat.prompt("Go").call("Bash", {"command": "ls"}, seconds=5).line("system", 1, content="x")
    chat.prompt("<bash-stdout>a</bash-stdout>", seconds=1).reply("Done", seconds=2)
    page = words_of(signed_in.get(f"/sessions/{imported().pk}/trace/"))
    assert "Working 8.0s" in page
    assert "Short pauses of no known cause took 2.0s" in page


def test_a_page_reads_in_full_only_its_own_rows(chat, imported, api, django_assert_max_num_queries):
    for turn in range(3):
        chat.prompt(f"Turn {turn}", seconds=100).call("Bash", {"command": "ls"})
    address = f"/sessions/{imported().pk}/trace"
    with django_assert_max_num_queries(20) as queries:
        first = api.get(address, limit=2)
    [named] = [query["sql"] for query in queries if "summary" in query["sql"]]
    assert named.partition(" IN ")[2].count(",") == 1
    assert first["totals"] == api.get(address)["totals"]
    assert api.items(address, limit=2) == api.get(address)["items"]


def test_a_prompt_whose_work_mostly_lacks_start_times_shows_lengths(chat, imported, signed_in):
    chat.prompt("Go").call("Bash", {"command": "make"}, seconds=20, call_id="make")
    session = imported()
    session.steps.filter(key="make").update(at_ms=None)
    response = signed_in.get(f"/sessions/{session.pk}/trace/")
    waterfall = response.context["waterfalls"][1]
    assert waterfall.work_bar(waterfall.spans[-1], waterfall.spans) == ("0.00%", "99.70%")
    assert "bars show length" in response.text


def test_store_without_timing_shows_order_and_says_why(sample, api, signed_in):
    session = import_store(sample("tinyagents/typical")).sessions.filter(tool_calls__gt=0).first()
    totals = api.get(f"/sessions/{session.pk}/trace")["totals"]
    assert (totals["timing"], totals["active_ms"]) == ("order", None)
    assert "only the order" in signed_in.get(f"/sessions/{session.pk}/trace/").text
