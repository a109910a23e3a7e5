import pytest

from apps.sync.run import sync_source
from apps.usage.forks import kin_of
from tests.formats.claude_code.records import read, uses
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


@pytest.mark.parametrize(
    ("usage", "tier"),
    [({"speed": "fast"}, "fast"), ({"service_tier": "batch"}, "batch"), ({"service_tier": "standard"}, "")],
)
def test_a_request_has_its_tier(store, usage, tier):
    [request] = read(Transcript(store).reply("Hi", usage={"output_tokens": 1} | usage)).requests

    assert request.tier == tier


@pytest.mark.parametrize("detail", [{"searchCount": 2}, {"results": [{"content": []}, "Words", {"content": []}]}])
def test_searches_count_once_for_the_reply_that_asked_for_them(store, detail):
    usage = {"output_tokens": 1, "server_tool_use": {"web_search_requests": 1}}
    transcript = Transcript(store).reply(uses("WebSearch"), message_id="m", usage=usage, requestId="r")
    transcript.result("c0", "Links", toolUseResult=detail).reply("More", message_id="m", usage=usage, requestId="r")

    assert [request.web_searches for request in read(transcript).requests] == [3]


@pytest.mark.parametrize("constant", ["relay", "msg_0", "chatcmpl-00000000-0000"])
def test_replies_under_one_id_are_told_apart_and_share_no_key_with_another_session(store, constant):
    keys = []
    for name in ("a", "b"):
        transcript = Transcript(store, name).prompt("Go").reply("Looking", message_id=constant)
        transcript.call("Read", {}, message_id=constant).reply("Found", message_id=constant)
        session = read(transcript.prompt("Fix it").reply("Fixed", message_id=constant))
        first, second, third = (request.key for request in session.requests)
        assert [step.request for step in session.steps] == [None, first, first, second, None, third]
        keys += [first, second, third]

    assert len(set(keys)) == 6


def test_a_result_between_two_calls_of_a_reply_does_not_split_it(store):
    transcript = Transcript(store).call("Read", {}, message_id="relay").call("Read", {}, message_id="relay")

    assert len(read(transcript).requests) == 1


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("arrivals", "outputs"),
    [
        (["parent"], {"s1": 45}),
        (["parent", "subagent"], {"s1": 5, "agent-a": 40}),
        (["subagent", "parent"], {"s1": 5, "agent-a": 40}),
    ],
)
def test_a_subagents_reply_counts_for_its_parent_only_while_its_own_file_is_missing(store, arrivals, outputs):
    def write_parent():
        transcript = Transcript(store).prompt("Go").reply(uses("Task"))
        for output_tokens in (1, 40):
            report = {"requestId": "r", "message": {"id": "m", "usage": {"output_tokens": output_tokens}}}
            transcript.line("progress", parentToolUseID="c0", data={"type": "agent_progress", "message": report})

    def write_subagent():
        transcript = Transcript(store, "agent-a")
        transcript.reply("Found", message_id="m", usage={"output_tokens": 40}, requestId="r", sessionId="s1")

    source = None
    for name in arrivals:
        {"parent": write_parent, "subagent": write_subagent}[name]()
        source = sync_source(source).source if source else import_store(store)

    assert dict(source.sessions.values_list("native_id", "output_tokens")) == outputs
    for kin in filter(None, map(kin_of, source.sessions.all())):
        assert (kin.origin, kin.forks) == (None, [])
