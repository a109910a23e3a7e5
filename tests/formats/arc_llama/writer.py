"""Writes arc-llama chats: one document for each."""

from tests.formats.contract import REPLY, START_MS, Shape, Writer, json_lines


def files(talk):
    messages = []
    for turn in talk.turns:
        seconds = turn.ms // 1000
        messages.append({"role": "user", "content": turn.prompt, "timestamp": seconds})
        messages.append({"role": "tool", "content": f"bash:\n{turn.output}", "timestamp": seconds})
        messages.append({"role": "assistant", "content": REPLY, "timestamp": seconds})
    times = {"created_at": START_MS // 1000, "updated_at": talk.turns[-1].ms // 1000}
    return {f"chats/{talk.id}.json": json_lines({"id": talk.id, "title": talk.title, **times, "messages": messages})}


WRITERS = [
    Writer(
        files,
        Shape.DOCUMENT,
        has_times=True,
        has_titles=True,
        named_by_events=True,
        move=("chats/a.json", "chats/work/a.json"),
    )
]
