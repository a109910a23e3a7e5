"""Writes Codex rollouts line by line, as the agent does."""

import json
from datetime import UTC, datetime, timedelta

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
