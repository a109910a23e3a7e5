import pytest

from tests.support.writable import files_of, refused_field

CHECKPOINT = {"thread_id": "t", "checkpoint_id": "c", "state": {}}
LINE = {"turn": 0, "role": "user", "content": "Hi"}
SNAPSHOT = {"native_id": "s", "messages": [LINE], "turn_number": 1, "reason": "manual"}
TURN = {"native_id": "s", "role": "user", "content": "Hi"}


@pytest.mark.parametrize(
    ("kind", "route", "body", "field"),
    [
        ("tinyagents", "checkpoints", CHECKPOINT | {"colour": "red"}, "colour"),
        ("tinyagents", "checkpoints", CHECKPOINT | {"thread_id": "\ud800"}, "thread_id"),
        ("tinyagents", "checkpoints", CHECKPOINT | {"interrupts": [{"id": "i", "payload": 1}]}, "interrupts.0.node"),
        ("tinycortex", "turns", TURN | {"native_id": "\ud800"}, "native_id"),
        ("tinycortex", "turns", TURN | {"native_id": "名" * 90}, "native_id"),
        ("vtcode", "snapshots", SNAPSHOT | {"native_id": ""}, "native_id"),
        ("vtcode", "snapshots", SNAPSHOT | {"messages": [LINE | {"colour": "red"}]}, "messages.0.colour"),
        ("vtcode", "snapshots", SNAPSHOT | {"messages": [LINE | {"role": "robot"}]}, "messages.0.role"),
        ("vtcode", "snapshots", SNAPSHOT | {"messages": [LINE | {"timestamp": "noon"}]}, "messages.0.timestamp"),
        ("vtcode", "snapshots", SNAPSHOT | {"settings": {"colour": "red"}}, "settings.colour"),
        (
            "vtcode",
            "snapshots",
            SNAPSHOT | {"settings": {"max_files_per_session": 0}},
            "settings.max_files_per_session",
        ),
        ("crabtalk", "sessions/a.tmp/messages", {"entries": [{"message": {"role": "user"}}]}, "native_id"),
        ("crabtalk", "sessions/a/messages", {"entries": [{"message": {}}]}, "entries.0.message.role"),
    ],
)
def test_nothing_is_written_and_the_field_is_the_requests_own(api, typical, kind, route, body, field):
    source = typical(kind)
    before = files_of(source)

    assert refused_field(api.call("POST", f"/sources/{source.pk}/{route}", body)) == field
    assert files_of(source) == before
