"""Writes Codex rollouts: whole for the shared suites, and line by line with `Rollout`."""

import json
from datetime import UTC, datetime, timedelta

from tests.formats.contract import ARGUMENTS, REPLY, Shape, Writer, iso, json_lines
from tests.support.stores import append

START = datetime(2026, 9, 1, 9, tzinfo=UTC)


def usage(prompt, output=10, cached=0):
    return {"input_tokens": prompt, "cached_input_tokens": cached, "output_tokens": output}


class Rollout:
    def __init__(self, root, thread="t1", *, minute=0, segment="", ordinal=0, **meta):
        self.now, self.ordinal, self.total = START + timedelta(minutes=minute), ordinal, 0
        self.path = root / "sessions/2026/09/01" / f"rollout-{self.now:%Y-%m-%dT%H-%M-%S}-{thread}{segment}.jsonl"
        self.seconds_per_line = 1
        self.line("session_meta", id=thread, timestamp=self.now.isoformat(), cwd="/home/dev/shop", **meta)

    def line(self, kind, **payload):
        line = {"timestamp": self.now.isoformat(), "ordinal": self.ordinal, "type": kind, "payload": payload}
        append(self.path, json.dumps(line) + "\n")
        self.ordinal += 1
        self.now += timedelta(seconds=self.seconds_per_line)
        return self

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)
        return self

    def event(self, kind, **fields):
        return self.line("event_msg", type=kind, **fields)

    def item(self, kind, **fields):
        return self.line("response_item", type=kind, **fields)

    def says(self, role, text):
        return self.item("message", role=role, content=[{"type": "input_text", "text": text}])

    def turn(self, turn_id, prompt):
        self.event("task_started", turn_id=turn_id).line("turn_context", turn_id=turn_id, model="gpt-5.5")
        return self.says("user", prompt).event("user_message", message=prompt)

    def count(self, tokens):
        self.total += tokens
        return self.event(
            "token_count", info={"total_token_usage": usage(self.total), "last_token_usage": usage(tokens)}
        )

    def record(self, response_id, tokens):
        return self.line("token_usage_record", response_id=response_id, usage=usage(tokens))

    def reply(self, text, tokens):
        return self.says("assistant", text).count(tokens)

    def call(self, call_id, name="exec_command", arguments=None, **fields):
        return self.item("function_call", call_id=call_id, name=name, arguments=json.dumps(arguments or {}), **fields)

    def output(self, call_id, text="ok"):
        return self.item("function_call_output", call_id=call_id, output=text)


def files(talk):
    source = "cli"
    if talk.parent:
        source = {"subagent": {"thread_spawn": {"parent_thread_id": talk.parent}}}
    meta = {"id": talk.id, "timestamp": iso(), "source": source}
    lines = [{"timestamp": iso(), "type": "session_meta", "payload": meta}]
    for turn in talk.turns:
        lines += _lines_of(turn)
    written = {f"sessions/2026/09/01/rollout-2026-09-01T09-00-00-{talk.id}.jsonl": json_lines(*lines)}
    if talk.title:
        written["session_index.jsonl"] = json_lines({"id": talk.id, "thread_name": talk.title})
    return written


def _lines_of(turn):
    def line(kind, **payload):
        return {"timestamp": turn.iso, "type": kind, "payload": payload}

    def item(kind, **payload):
        return line("response_item", type=kind, **payload)

    return [
        line("event_msg", type="task_started", turn_id=turn.id),
        item("message", role="user", content=[{"type": "input_text", "text": turn.prompt}]),
        item("function_call", name="shell", call_id=f"{turn.id}-tool", arguments=json.dumps(ARGUMENTS)),
        item("function_call_output", call_id=f"{turn.id}-tool", output=turn.output),
        item("message", role="assistant", content=[{"type": "output_text", "text": REPLY}]),
        line("token_usage_record", response_id=f"{turn.id}-response", usage=usage(1, turn.tokens)),
        line("event_msg", type="task_complete", turn_id=turn.id),
    ]


CONFIGS = {"config.toml": '[mcp_servers.files]\ncommand = "f"\nargs = ["-v"]\nenv = { A = "b" }\ntimeout = 1.5\n'}

WRITERS = [
    Writer(
        files,
        Shape.LINES,
        has_times=True,
        has_titles=True,
        has_tokens=True,
        named_by_events=True,
        refuses_linked_folders=True,
        child_id="b",
        move=("sessions/2026/09/01", "archived_sessions"),
        configs=CONFIGS,
    )
]
