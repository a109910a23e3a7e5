import pytest

from apps.sessions.filters import signals_of

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def act(chat, story):
    """Write a session from words, each of which stands for one thing that happened."""
    chat.prompt("Go")
    for number, word in enumerate(story.split()):
        match word:
            case "red":
                chat.call("Bash", {"command": "pytest a.py"}, f"E   assert {number} == 0", failed=True)
            case "green":
                chat.call("Bash", {"command": "pytest"})
            case "edit":
                chat.call("Edit", {"file_path": "a.py", "old_string": "a", "new_string": str(number)})
            case "nothing":
                chat.call("Bash", {"command": "rg rate"}, "Exit code 1", failed=True)
            case "locked":
                chat.call("Bash", {"command": f"git add {number}"}, "fatal: the index is locked", failed=True)
            case "missing":
                chat.call("Read", {"file_path": f"{number}.py"}, f"No file {number}.py", failed=True)
            case "refused":
                chat.call("Bash", {"command": "make deploy"}, REFUSAL, failed=True)
            case "stop":
                chat.prompt("[Request interrupted by user]")
            case "reply":
                chat.reply("Done")


@pytest.mark.parametrize(
    ("story", "signals"),
    [
        ("red edit red edit red edit green reply", []),
        ("nothing " * 6, []),
        ("refused " * 6 + "stop", []),
        ("stop reply stop reply", []),
        ("missing green green green green green " * 5, []),
        ("red red red green reply", ["repeated_failures"]),
        ("red edit red edit red reply", ["repeated_failures"]),
        ("locked green green green green green " * 5, ["recurring_error"]),
        ("missing green " * 5, ["many_failures"]),
        ("green red", ["ended_in_error"]),
        ("green stop", ["interrupted"]),
        ("stop reply " * 3, ["interrupted"]),
    ],
)
def test_signals_select_what_went_wrong_and_not_ordinary_work(chat, imported, api, story, signals):
    act(chat, story)
    session = imported()

    assert signals_of(session) == signals
    assert bool(api.items("/sessions", failing="true")) == (signals not in ([], ["interrupted"]))
    assert bool(api.items("/sessions", failed_calls="true")) == bool(session.tool_errors)
    for signal in signals:
        assert len(api.items("/sessions", signal=signal)) == 1
