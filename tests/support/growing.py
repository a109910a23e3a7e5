"""A session of any length in every format, written turn by turn as its agent would.

Each writer takes a range of turns and yields paths with what they get. A turn is a prompt, a call and a reply. The call
and the reply repeat word for word, as real ones do, so that keys made from content need their occurrence numbers.
"""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from tests.support.stores import append

START_S = 1_788_253_200
COMMAND = {"command": "make test"}
REPLY = "The tests pass, and the order is in the ledger now."
TURNS_PER_SNAPSHOT = 20


def grow(root, files):
    """JSON Lines are appended, a database gets rows, and any other file is written whole."""
    for path, data in files:
        if path.endswith(".jsonl"):
            append(root / path, data)
            continue
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if path.endswith(".db"):
            _insert(root / path, data)
        else:
            (root / path).write_text(data, encoding="utf-8")


def prompt(turn):
    return f"Please look into order{turn}x and tell me why the customer was charged twice for it."


def output(turn):
    return f"{turn} passed in 0.{turn}s\n" * 4


def iso(turn):
    return datetime.fromtimestamp(START_S + turn * 10, UTC).isoformat()


def ms(turn):
    return (START_S + turn * 10) * 1000


def lines(values):
    return "".join(json.dumps(value, separators=(",", ":")) + "\n" for value in values)


def claude_code(turns, name="long"):
    def line(turn, kind, key, **message):
        return {"type": kind, "uuid": f"{key}{turn}", "sessionId": name, "timestamp": iso(turn), "message": message}

    def of(turn):
        call = {"type": "tool_use", "id": f"t{turn}", "name": "Bash", "input": COMMAND}
        result = {"type": "tool_result", "tool_use_id": f"t{turn}", "content": output(turn)}
        yield line(turn, "user", "p", content=prompt(turn))
        yield line(turn, "assistant", "c", id=f"c{turn}", content=[call], usage={"output_tokens": 5})
        yield line(turn, "user", "o", content=[result])
        yield line(turn, "assistant", "r", id=f"r{turn}", content=REPLY, usage={"output_tokens": 9})

    yield f"projects/shop/{name}.jsonl", lines(each for turn in turns for each in of(turn))


def codex(turns, name="long"):
    def of(turn):
        def line(kind, **payload):
            return {"timestamp": iso(turn), "type": kind, "payload": payload}

        def item(kind, **payload):
            return line("response_item", type=kind, **payload)

        if not turn:
            yield line("session_meta", id=name, timestamp=iso(0), source="cli")
        yield line("event_msg", type="task_started", turn_id=f"turn{turn}")
        yield item("message", role="user", content=[{"type": "input_text", "text": prompt(turn)}])
        yield item("function_call", name="shell", call_id=f"t{turn}", arguments=json.dumps(COMMAND))
        yield item("function_call_output", call_id=f"t{turn}", output=output(turn))
        yield item("message", role="assistant", content=[{"type": "output_text", "text": REPLY}])
        yield line("token_usage_record", response_id=f"r{turn}", usage={"input_tokens": 1, "output_tokens": 9})
        yield line("event_msg", type="task_complete", turn_id=f"turn{turn}")

    path = f"sessions/2026/09/01/rollout-2026-09-01T09-00-00-{name}.jsonl"
    yield path, lines(each for turn in turns for each in of(turn))


def gemini_cli(turns, name="long"):
    def of(turn):
        if not turn:
            yield {"sessionId": name, "projectHash": "ab", "startTime": iso(0)}
        result = [{"functionResponse": {"response": {"output": output(turn)}}}]
        call = {"id": f"t{turn}", "name": "run_shell_command", "args": COMMAND, "status": "success", "result": result}
        asking = {"id": f"c{turn}", "type": "gemini", "timestamp": iso(turn), "tokens": {"output": 5}}
        yield {"id": f"p{turn}", "type": "user", "timestamp": iso(turn), "content": prompt(turn)}
        yield asking
        yield asking | {"toolCalls": [call]}
        yield {"id": f"r{turn}", "type": "gemini", "timestamp": iso(turn), "content": REPLY, "tokens": {"output": 9}}
        yield {"$set": {"lastUpdated": iso(turn)}}

    yield f"tmp/shop/chats/session-{name}.jsonl", lines(each for turn in turns for each in of(turn))


def opencode(turns, name="long"):
    def of(turn):
        state = {"status": "completed", "input": COMMAND, "output": output(turn)}
        asked, answered = f"m{turn:07}a", f"m{turn:07}b"
        yield "message", asked, name, ms(turn), ms(turn), {"role": "user"}
        yield "part", f"{asked}1", asked, name, ms(turn), ms(turn), {"type": "text", "text": prompt(turn)}
        yield "message", answered, name, ms(turn), ms(turn), {"role": "assistant", "tokens": {"output": 9}}
        for number, part in enumerate(
            [{"type": "tool", "tool": "bash", "state": state}, {"type": "text", "text": REPLY}]
        ):
            yield "part", f"{answered}{number}", answered, name, ms(turn), ms(turn), part

    session = [] if turns[0] else [("session", name, "Orders", ms(0), ms(0))]
    yield "opencode.db", [*session, *(each for turn in turns for each in of(turn))]


def _insert(path, rows):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, title, time_created, time_updated);
            CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
            CREATE INDEX IF NOT EXISTS message_session ON message (session_id, time_created, id);
            CREATE INDEX IF NOT EXISTS part_message ON part (message_id, id);
            CREATE INDEX IF NOT EXISTS part_session ON part (session_id);
        """)
        for table, *values in rows:
            values = [json.dumps(value) if isinstance(value, dict) else value for value in values]
            database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)


def atif(turns, name="long"):
    def of(turn):
        call = {"tool_call_id": f"t{turn}", "function_name": "bash", "arguments": COMMAND}
        agent = {"source": "agent", "timestamp": iso(turn), "metrics": {"completion_tokens": 9}}
        yield {"source": "user", "timestamp": iso(turn), "message": prompt(turn)}
        yield agent | {"tool_calls": [call], "observation": {"results": [{"content": output(turn)}]}}
        yield agent | {"message": REPLY}

    steps = [each for turn in range(turns.stop) for each in of(turn)]
    yield f"{name}.json", json.dumps({"schema_version": "ATIF-v1.6", "session_id": name, "steps": steps})


def arc_llama(turns, name="long"):
    messages = [
        {"role": role, "content": content, "timestamp": ms(turn) / 1000}
        for turn in range(turns.stop)
        for role, content in (("user", prompt(turn)), ("tool", f"bash:\n{output(turn)}"), ("assistant", REPLY))
    ]
    chat = {"id": name, "title": "Orders", "created_at": START_S, "updated_at": ms(turns.stop) / 1000}
    yield f"chats/{name}.json", json.dumps(chat | {"messages": messages}, indent=2)


def vtcode(turns, name="long", *, checkpoints=True):
    """A compaction keeps one turn. With checkpoints, every turn also saves the context and logs its events."""
    for turn in turns:
        first = turn - turn % TURNS_PER_SNAPSHOT
        context = [{"role": "System", "content": f"Previous conversation summary: up to {first}"}] if first else []
        if checkpoints or (turn + 1) % TURNS_PER_SNAPSHOT == 0:
            context += [message for each in range(max(0, first - 1), turn + 1) for message in _vtcode_messages(each)]
        if checkpoints:
            metadata = {"session_id": name, "turn_number": turn + 1, "created_at": ms(turn) // 1000}
            yield f".vtcode/sessions/{name}/events.jsonl", lines({"event": event} for event in _vtcode_events(turn))
            document = {"metadata": metadata, "conversation": context}
            yield f".vtcode/checkpoints/turn_{turn + 1}.json", json.dumps(document)
        if (turn + 1) % TURNS_PER_SNAPSHOT == 0:
            facts = {"session_id": name, "reason": "compaction", "written_at": ms(turn) // 1000 + 1}
            head = {"_type": "metadata", "_metadata": facts | {"message_count": len(context)}}
            yield f".vtcode/history/{name}_{turn:06}.jsonl", lines([head, *map(_flattened, context)])


def _vtcode_messages(turn):
    call = {"id": f"t{turn}", "function": {"name": "exec_command", "arguments": json.dumps(COMMAND)}}
    yield {"role": "User", "content": prompt(turn)}
    yield {"role": "Assistant", "content": "", "tool_calls": [call]}
    yield {"role": "Tool", "content": output(turn), "tool_call_id": f"t{turn}"}
    yield {"role": "Assistant", "content": REPLY}


def _flattened(message):
    line = {"role": message["role"].lower(), "content": message["content"]}
    if "tool_calls" in message:
        line["content"] = f"[Tool call: exec_command with args: {json.dumps(COMMAND)}]"
    elif "tool_call_id" in message:
        line |= {"content": f"[Tool response from exec_command: {line['content']}]"}
        line |= {"tool_call_id": message["tool_call_id"]}
    return line


def _vtcode_events(turn):
    call = {"id": f"i{turn}", "tool_name": "exec_command", "arguments": COMMAND, "tool_call_id": f"t{turn}"}
    yield {"type": "turn.started"}
    yield {"type": "item.completed", "item": {"type": "tool_invocation", "status": "completed", **call}}
    yield {"type": "item.completed", "item": {"type": "tool_output", "call_id": f"i{turn}", "output": output(turn)}}
    yield {"type": "item.completed", "item": {"type": "agent_message", "text": REPLY}}
    yield {"type": "turn.completed", "usage": {"input_tokens": 1, "output_tokens": 9}}


def tinyagents(turns, name="long"):
    """Four checkpoints a turn, each with all the messages so far."""
    messages = []
    for turn in range(turns.stop):
        usage = {"input_tokens": 1, "output_tokens": 9}
        call = {"id": f"t{turn}", "name": "shell", "arguments": COMMAND}
        for message in (
            {"user": {"content": [{"text": prompt(turn)}]}},
            {"assistant": {"content": [], "tool_calls": [call], "usage": usage}},
            {"tool": {"tool_call_id": f"t{turn}", "content": [{"text": output(turn)}]}},
            {"assistant": {"content": [{"text": REPLY}], "usage": usage}},
        ):
            messages.append(json.dumps(message, separators=(",", ":")))
            if turn in turns:
                number = len(messages)
                ids = {"checkpoint_id": f"c{number}", "parent_checkpoint_id": f"c{number - 1}" if number > 1 else None}
                line = lines([{"thread_id": name, **ids, "state": {"messages": "ALL"}, "next_nodes": []}])
                yield f"{name}.jsonl", line.replace('"ALL"', f"[{','.join(messages)}]")


def tinycortex(turns, name="long"):
    """Two files a turn."""
    for turn in turns:
        calls = json.dumps([{"name": "shell", "arguments": COMMAND, "success": True, "output_summary": output(turn)}])
        extra = f"cost_microdollars: 90\ntool_calls_json: {json.dumps(calls)}\n"
        for seq, role, more, text in ((turn * 2, "user", "", prompt(turn)), (turn * 2 + 1, "assistant", extra, REPLY)):
            header = f'session_id: "{name}"\nseq: {seq}\ntimestamp_ms: {ms(turn)}\nrole: "{role}"\n{more}'
            yield f"memory_tree/content/episodic/{name}/{seq:06}.md", f"---\n{header}---\n\n{text}\n"


def crabtalk(turns, name="crab_user_1"):
    """Seven files a turn: its messages, then its events."""
    for turn in turns:
        call = {"id": "t1", "name": "bash"}
        result = {"type": "tool_result", "tool_use_id": "t1", "content": output(turn)}
        records = [
            {"message": {"role": "user", "content": prompt(turn)}},
            {"message": {"role": "assistant", "content": [{"type": "tool_use", "input": COMMAND, **call}]}},
            {"message": {"role": "user", "content": [result]}},
            {"message": {"role": "assistant", "content": REPLY}},
            {"event": "tool_start", "calls": [{"arguments": json.dumps(COMMAND), **call}], "ts": iso(turn)},
            {"event": "tool_result", "call_id": "t1", "duration_ms": 40, "ts": iso(turn)},
            {"event": "done", "iterations": 2, "usage": {"completion_tokens": 9}, "ts": iso(turn)},
        ]
        for number, record in enumerate(records, turn * 7 + 1):
            yield f"sessions/{name}/step-{number:06}", json.dumps(record)
    meta = {"agent": "crab", "created_by": "user", "created_at": iso(0), "updated_at": iso(turns.stop)}
    yield f"sessions/{name}/meta", json.dumps(meta)


WRITERS = {
    writer.__name__.replace("_", "-"): writer
    for writer in (claude_code, codex, gemini_cli, opencode, atif, arc_llama, vtcode, tinyagents, tinycortex, crabtalk)
}
