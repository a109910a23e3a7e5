from django.utils.html import strip_tags

from apps.traces.drawing import Axis
from tests.support.stores import import_store


def use(call_id):
    return {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": call_id}}


def test_parallel_calls_count_once_and_waiting_is_idle(chat, imported, api, signed_in):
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
    assert "Waited 10m 00s" in signed_in.get(f"/sessions/{session.pk}/trace/").text


def test_idle_period_takes_almost_none_of_the_axis():
    axis = Axis(0, 3_620_000, [(10_000, 3_610_000)])
    before, after = axis.bar(0, 10_000), axis.bar(3_610_000, 3_620_000)
    assert (before.width, after.width, after.x) == ("45.350%", "45.350%", "54.350%")
    assert [label for _, label in axis.ticks] == ["0", "5s", "10s", "15s"]
    assert [(each.middle, each.label) for each in axis.breaks] == [("49.850%", "60m")]


def test_the_three_longest_waits_are_labelled_and_no_tick_runs_into_them():
    waits, at = [], 0
    for minutes in (2, 41, 0.5, 180, 5000):
        waits.append((at := at + 10_500, at := at + int(minutes * 60_000)))
    axis = Axis(0, at + 10_000, waits)
    assert [each.label for each in axis.breaks] == ["", "41m", "", "3h", "3d"]
    assert [label for _, label in axis.ticks] == ["0", "10s", "", "30s", "", "", ""]


def test_short_pauses_are_the_unknown_share(chat, imported, signed_in):
    chat.prompt("Go").call("Bash", {"command": "ls"}, seconds=5).line("system", 1, content="x")
    chat.prompt("<bash-stdout>a</bash-stdout>", seconds=1).reply("Done", seconds=2)
    page = strip_tags(signed_in.get(f"/sessions/{imported().pk}/trace/").text).replace("&nbsp;", " ")
    assert "Active 8.0s of 10s: model 30% · tools 50% · unknown 20%" in " ".join(page.split())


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


def test_long_trace_is_paged(chat, imported, signed_in):
    chat.prompt("Go")
    for _ in range(110):
        chat.call("Bash", {"command": "ls"})
    page = signed_in.get(f"/sessions/{imported().pk}/trace/?page=2").text
    assert "201–221 of 221 rows" in page
    assert "continued" in page
    assert ">On this page</text>" in page
    assert "Over all requests" not in page


def test_store_without_timing_shows_order_and_says_why(sample, api, signed_in):
    session = import_store(sample("tinyagents/typical")).sessions.filter(tool_calls__gt=0).first()
    totals = api.get(f"/sessions/{session.pk}/trace")["totals"]
    assert (totals["timing"], totals["active_ms"]) == ("order", None)
    assert "only the order" in signed_in.get(f"/sessions/{session.pk}/trace/").text
