import pytest

from apps.stores.records import Kind, Status, Step
from apps.stores.timing import with_waiting_apart

HOUR = 3_600_000


def call(name, duration_ms, **fields):
    return Step(
        "key", Kind.CALL, name=name, duration_ms=duration_ms, **{"status": Status.OK, "derived": True, **fields}
    )


@pytest.mark.parametrize(
    "step",
    [
        call("AskUserQuestion", 900),
        call("ExitPlanMode", 900, derived=False),
        call("Bash", 900, status=Status.DENIED),
        call("Read", HOUR),
        call("Bash", HOUR, time_limit_ms=120_000),
    ],
)
def test_time_that_the_tool_cannot_have_taken_is_waiting(step):
    settled = with_waiting_apart(step)

    assert (settled.waiting_ms, settled.duration_ms) == (step.duration_ms, None)
    assert with_waiting_apart(settled) == settled


@pytest.mark.parametrize(
    "step",
    [call("Read", 900), call("Read", HOUR, derived=False), call("Bash", HOUR), call("Task", HOUR), call("Read", None)],
)
def test_other_time_stays_the_tools(step):
    assert with_waiting_apart(step) == step


@pytest.mark.parametrize(
    ("command", "seconds", "is_waiting"),
    [
        ("cd api && grep -n total cart.py | head -5", 16, True),
        ("git add . && git status", 90, True),
        ("git add . && git status", 14, False),
        ("grep -rn total .", 50, False),
        ("git log --oneline -10", 61, True),
        ("git add . && git commit -m 'Run the hooks'", 90, False),
        ("cat $(make report)", 90, False),
        ("tail -f server.log", 90, False),
        ("sudo cat /etc/hosts", 90, False),
        ("until grep -q ready log; do true; done", 90, False),
        ("ls && $BUILD", 90, False),
    ],
)
def test_a_command_that_only_looks_cannot_take_long(command, seconds, is_waiting):
    step = call("Bash", seconds * 1000, arguments={"command": command}, time_limit_ms=120_000)

    assert (with_waiting_apart(step).duration_ms is None) == is_waiting
