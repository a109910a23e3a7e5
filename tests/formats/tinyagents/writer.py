"""Writes tinyagents threads: whole for the shared suites, and line by line with `write_lines`."""

from tests.formats.contract import ARGUMENTS, REPLY, Shape, Writer, json_lines
from tests.support.stores import append


def user(text):
    return {"user": {"content": [{"text": text}]}}


def assistant(text="", *, calls=(), tokens=10, **members):
    usage = {"usage": {"input_tokens": 100, "output_tokens": tokens}} if tokens else {}
    tool_calls = [{"id": call, "name": "shell", "arguments": {"command": call}} for call in calls]
    return {"assistant": {"content": [{"text": text}] if text else [], "tool_calls": tool_calls, **usage, **members}}


def result(call, text):
    return {"tool": {"tool_call_id": call, "content": [{"text": text}]}}


def line(checkpoint_id, state, parent=None, *, thread="t", run="run-1", **members):
    """A list is taken as the state's messages."""
    return {
        "thread_id": thread,
        "checkpoint_id": checkpoint_id,
        "run_id": run,
        "parent_checkpoint_id": parent,
        "namespace": [],
        "state": {"messages": state} if isinstance(state, list) else state,
        "next_nodes": [],
        "completed_tasks": [],
        "pending_writes": [],
        "interrupts": [],
        "metadata": {"source": "loop", "step": 1},
        **members,
    }


def write_lines(path, *lines):
    append(path, json_lines(*lines))
    return path


def chain(count, **members):
    """Checkpoints c1, c2 and so on of a counter, each the child of the one before."""
    return [
        line(f"c{n}", {"count": n}, f"c{n - 1}" if n > 1 else None, metadata={"source": "loop", "step": n}, **members)
        for n in range(1, count + 1)
    ]


def files(talk):
    """A checkpoint for each message, with all the messages so far."""
    messages = [message for turn in talk.turns for message in _messages_of(turn)]
    checkpoints = [
        {
            "thread_id": talk.id,
            "checkpoint_id": f"c{count}",
            "parent_checkpoint_id": f"c{count - 1}" if count > 1 else None,
            "state": {"messages": messages[:count]},
            "next_nodes": [],
        }
        for count in range(1, len(messages) + 1)
    ]
    return {f"{talk.id}.jsonl": json_lines(*checkpoints)}


def _messages_of(turn):
    call = {"id": f"{turn.id}-tool", "name": "shell", "arguments": ARGUMENTS}
    return [
        user(turn.prompt),
        {"assistant": {"content": [], "tool_calls": [call], "usage": {"input_tokens": 1, "output_tokens": 0}}},
        result(call["id"], turn.output),
        assistant(REPLY, tokens=turn.tokens),
    ]


WRITERS = [
    Writer(
        files,
        Shape.LINES,
        has_tokens=True,
        tokens_are_final=True,
        named_by_events=True,
        move=("a.jsonl", "moved.jsonl"),
    )
]
