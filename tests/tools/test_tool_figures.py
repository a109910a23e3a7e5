from datetime import UTC, datetime

import pytest
from django.utils.html import strip_tags

from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


def test_percentiles_are_exact_and_unknown_calls_stay_out_of_the_rates(api, store):
    first, second = Transcript(store, "s1").prompt("Go"), Transcript(store, "s2").prompt("Go")
    for seconds in range(1, 21):
        session = first if seconds % 3 else second
        output = f"timed out after {seconds}.5s" if seconds > 17 else "denied"
        session.call("Bash", {"command": "make"}, output, seconds=seconds, failed=seconds > 15)
    first.call("Bash", {"command": "make"}, None)
    import_store(store)

    [tool] = api.items("/tools")

    assert (tool["calls"], tool["known_outcomes"], tool["errors"], tool["failure_rate"]) == (21, 20, 5, 0.25)
    assert (tool["known_durations"], tool["p50_ms"], tool["p95_ms"], tool["total_ms"]) == (20, 10_000, 19_000, 210_000)
    assert (tool["commonest_error"], tool["commonest_error_calls"]) == ("timed out after #s", 3)
    slowest = api.items("/tools/calls", error=tool["commonest_error"], sort="slowest", limit=2)
    assert [call["duration_ms"] for call in slowest] == [20_000, 19_000, 18_000]
    assert len(api.items("/tools/calls", tool="Bash", status="failed")) == 5


def test_mcp_tools_are_grouped_under_their_server(api, signed_in, store):
    session = Transcript(store).prompt("Go").call("Read", {"file_path": "a"}, seconds=35)
    session.call("mcp__jira__search", {}, seconds=30).call("mcp__jira__get", {}, "down", seconds=10, failed=True)
    import_store(store)

    [server] = api.items("/tools/servers")

    assert (server["name"], server["calls"], server["failure_rate"], server["total_ms"]) == ("jira", 2, 0.5, 40_000)
    assert [row.label for row in signed_in.get("/tools/").context["table"].rows] == ["jira", "search", "get", "Read"]
    assert len(api.items("/tools/calls", server="jira")) == 2


def test_a_session_over_midnight_has_its_calls_in_both_days(api, store):
    session = Transcript(store, start=datetime(2026, 9, 1, 23, 59, tzinfo=UTC)).prompt("Go")
    session.call("Read", {}, seconds=120).call("Read", {}).call("Read", {})
    import_store(store)

    for days, calls in (({"to": "2026-09-01"}, 1), ({"from": "2026-09-02"}, 2)):
        assert api.items("/tools", **days)[0]["calls"] == len(api.items("/tools/calls", **days)) == calls


def test_a_result_that_arrives_later_changes_the_figures(api, store):
    session = Transcript(store).prompt("Go").call("Bash", {"command": "make"}, None, call_id="c1")
    source = import_store(store)
    assert api.items("/tools")[0]["failure_rate"] is None

    session.result("c1", "No rule", failed=True)
    sync_source(source)

    [tool] = api.items("/tools")
    assert (tool["calls"], tool["failure_rate"], tool["commonest_error"]) == (1, 1, "No rule")


def test_the_page_tells_the_slowest_tool_from_the_one_that_took_most_time(signed_in, store):
    session = Transcript(store).prompt("Go").call("Once", {}, seconds=50)
    for name, seconds in [("Often", 10)] * 10 + [("Slow", 20), ("Task", 30)] * 3:
        session.call(name, {}, seconds=seconds)
    import_store(store)

    text = " ".join(strip_tags(signed_in.get("/tools/").text).split())

    assert "Often took the most time" in text
    assert "Subagents aside, Slow is the slowest of those with 3 calls or more, at ~20s" in text


def test_the_findings_never_seem_to_contradict_the_table(signed_in, store):
    chat = Transcript(store).prompt("Go").call("Rare", {}, "broke", failed=True)
    for number in range(10):
        chat.call("Often", {}, seconds=5, failed=number < 2)
    import_store(store)

    text = " ".join(strip_tags(signed_in.get("/tools/").text).split())

    assert "Often is the slowest, at ~5.0s for a typical call." in text
    assert "Often has the highest failure rate of those with 10 calls or more: 20%." in text


@pytest.mark.parametrize(
    ("name", "query", "note"),
    [
        ("Bash", "tool=Bash", "no server config to open"),
        ("mcp__jira__search", "tool=mcp__jira__search", "No config that you can read defines the server jira"),
        ("mcp__jira__search", "server=jira", "No config that you can read defines the server jira"),
    ],
)
def test_a_tools_calls_start_with_its_figures_and_say_why_no_config_opens(name, query, note, signed_in, store):
    chat = Transcript(store).prompt("Go").call("Other", {}, seconds=50)
    for seconds in (1, 2, 9):
        chat.call(name, {}, seconds=seconds, failed=seconds == 1)
    import_store(store)

    text = " ".join(strip_tags(signed_in.get(f"/tools/calls/?{query}&from=").text).split())

    assert "1 of 3 calls failed. A typical one took ~2.0s, and the slowest ~9.0s." in text
    assert note in text


def test_errors_are_counted_together_and_each_call_shows_its_own(signed_in, store):
    session = Transcript(store).prompt("Go")
    for port in (5432, 6379):
        session.call("Bash", {"command": "up"}, f"port {port} is taken", failed=True)
    import_store(store)

    assert "port # is taken" in signed_in.get("/tools/").text
    page = signed_in.get("/tools/calls/", {"error": "port # is taken"})
    assert [call.error for call in page.context["table"].rows] == ["port 6379 is taken", "port 5432 is taken"]
