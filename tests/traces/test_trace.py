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
    assert (before.width, after.width, after.x) == ("49.100%", "49.100%", "50.600%")
    assert [label for _, label in axis.ticks] == ["0", "5s", "10s", "15s"]


def test_long_trace_is_paged(chat, imported, signed_in):
    chat.prompt("Go")
    for _ in range(110):
        chat.call("Bash", {"command": "ls"})
    page = signed_in.get(f"/sessions/{imported().pk}/trace/?page=2").text
    assert "201–221 of 221 rows" in page
    assert "continued" in page


def test_store_without_timing_shows_order_and_says_why(sample, api, signed_in):
    session = import_store(sample("tinyagents/typical")).sessions.filter(tool_calls__gt=0).first()
    totals = api.get(f"/sessions/{session.pk}/trace")["totals"]
    assert (totals["timing"], totals["active_ms"]) == ("order", None)
    assert "only the order" in signed_in.get(f"/sessions/{session.pk}/trace/").text
