"""Writes Gemini CLI chats: a log in which a later line may replace an earlier message."""

from tests.formats.contract import ARGUMENTS, REPLY, Shape, Writer, iso, json_lines


def files(talk):
    lines = [{"sessionId": talk.id, "projectHash": "ab", "startTime": iso()}]
    for turn in talk.turns:
        lines += _lines_of(turn)
    if talk.title:
        lines.append({"$set": {"summary": talk.title}})
    folder = f"tmp/shop/chats/{talk.parent}" if talk.parent else "tmp/shop/chats"
    return {f"{folder}/session-{talk.id}.jsonl": json_lines(*lines)}


def _lines_of(turn):
    def message(kind, suffix, **fields):
        return {"id": f"{turn.id}-{suffix}", "type": kind, "timestamp": turn.iso, **fields}

    result = [{"functionResponse": {"response": {"output": turn.output}}}]
    call = {"id": f"{turn.id}-tool", "name": "run_shell_command", "args": ARGUMENTS, "status": "success"}
    asking = message("gemini", "call", tokens={"input": 1})
    return [
        message("user", "prompt", content=turn.prompt),
        asking,
        asking | {"toolCalls": [call | {"result": result}]},
        message("gemini", "reply", content=REPLY, tokens={"output": turn.tokens}),
        {"$set": {"lastUpdated": turn.iso}},
    ]


CONFIGS = {"settings.json": '{\n  // Servers\n  "mcpServers": {"files": {"url": "http://a.test", "timeout": 5}}\n}'}

WRITERS = [
    Writer(
        files,
        Shape.LINES,
        has_times=True,
        has_titles=True,
        has_tokens=True,
        child_id="b",
        move=("tmp/shop", "tmp/moved"),
        configs=CONFIGS,
    )
]
