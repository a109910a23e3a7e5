import pytest

from tests.formats.claude_code.records import REFUSAL, calls, read, uses
from tests.formats.claude_code.writer import Transcript

HOUR = 3600


def seconds(transcript):
    """Each call's waiting and its own time."""
    return [tuple(ms and ms / 1000 for ms in (call.waiting_ms, call.duration_ms)) for call in calls(transcript)]


@pytest.mark.parametrize(
    ("tool", "arguments", "span", "detail", "expected"),
    [
        ("Read", {}, 2, {}, (None, 2)),
        ("Edit", {}, 40, {}, (40, None)),
        ("ExitPlanMode", {}, 3, {}, (3, None)),
        ("Bash", {}, 121, {}, (None, 121)),
        ("Bash", {}, 300, {}, (300, None)),
        ("Bash", {"timeout": 400_000}, 300, {}, (None, 300)),
        ("Bash", {"timeout": "soon"}, 300, {}, (300, None)),
        ("Bash", {"run_in_background": True}, 1, {"backgroundTaskId": "b"}, (None, None)),
        ("Bash", {"run_in_background": True}, 60, {"backgroundTaskId": "b"}, (60, None)),
        ("Bash", {}, 120, {"backgroundTaskId": "b"}, (None, None)),
        ("Bash", {}, HOUR, {"backgroundTaskId": "b"}, (HOUR, None)),
        ("WebFetch", {}, 90, {"durationMs": 4000}, (86, 4)),
        ("WebFetch", {}, HOUR, {}, (HOUR, None)),
        ("WebSearch", {}, 5, {"durationSeconds": 4.5}, (None, 4.5)),
        ("mcp__db__query", {}, 600, {"durationMs": 3}, (None, 600)),
        ("mcp__db__query", {}, 9 * HOUR, {}, (9 * HOUR, None)),
        ("Agent", {}, 100, {"totalDurationMs": 80_000, "totalToolUseCount": 3}, (20, 80)),
        ("Agent", {}, 9 * HOUR, {"totalDurationMs": 9_000 * HOUR, "totalToolUseCount": 3}, (9 * HOUR, None)),
        ("Agent", {}, 1, {"status": "async_launched"}, (None, None)),
        ("Skill", {}, 200, {"status": "forked"}, (None, 200)),
    ],
)
def test_a_calls_time_is_its_own_only_where_it_can_be(store, tool, arguments, span, detail, expected):
    transcript = Transcript(store).call(tool, arguments, None, call_id="c")

    assert seconds(transcript.result("c", "ok", seconds=span, toolUseResult=detail)) == [expected]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (REFUSAL, (30, None)),
        ("This command requires approval", (None, None)),
        ("Sibling tool call errored", (None, None)),
    ],
)
def test_a_call_that_never_ran_has_no_time_of_its_own(store, output, expected):
    assert seconds(Transcript(store).call("Bash", {}, output, failed=True, seconds=30)) == [expected]


@pytest.mark.parametrize(
    "data", [{"type": "bash_progress", "elapsedTimeSeconds": 2}, {"type": "mcp_progress", "elapsedTimeMs": 202_000}]
)
def test_progress_lines_say_when_the_work_began(store, data):
    transcript = Transcript(store).reply(uses("Bash")).line("progress", 62, parentToolUseID="c0", data=data)

    assert seconds(transcript.result("c0", "ok", seconds=200)) == [(60, 202)]


@pytest.mark.parametrize(("version", "expected"), [("2.1.30", (50, None)), ("2.1.120", (None, 50))])
def test_a_command_without_progress_was_quick_if_its_release_reports_progress(store, version, expected):
    transcript = Transcript(store).line("progress", data={"type": "hook_progress"}).reply(uses("Bash"))

    assert seconds(transcript.result("c0", "ok", seconds=50, version=version)) == [expected]


def test_a_call_that_queued_takes_neither_the_time_nor_the_waiting_of_the_one_before(store):
    transcript = Transcript(store).reply(uses("Edit", "Bash", "Bash"))
    transcript.result("c0", "ok", seconds=HOUR).result("c1", "ok", seconds=20).result("c2", "ok", seconds=3)

    assert seconds(transcript) == [(HOUR, None), (None, 20), (None, 3)]


def test_subagents_run_side_by_side(store):
    transcript = Transcript(store).reply(uses("Agent", "Agent"))

    assert seconds(transcript.result("c0", "ok", seconds=50).result("c1", "ok", seconds=10)) == [(None, 50), (None, 60)]


def test_a_wait_inside_a_subagent_is_not_its_work(store):
    transcript = Transcript(store).reply(uses("Agent"))
    for gap, block in ((10, *uses("Read")), (500, {"type": "tool_result", "tool_use_id": "c0"})):
        data = {"type": "agent_progress", "message": {"message": {"content": [block]}}}
        transcript.line("progress", gap, parentToolUseID="c0", data=data)

    assert seconds(transcript.result("c0", "ok", seconds=20)) == [(500, 30)]


def test_a_request_that_spans_a_night_has_no_duration(store):
    transcript = Transcript(store).prompt("Go").reply("Quick", seconds=4).prompt("On").reply("Late", seconds=9 * HOUR)

    assert [request.duration_ms for request in read(transcript).requests] == [4000, None]
