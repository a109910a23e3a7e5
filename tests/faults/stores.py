"""The same small conversation in every format: each function gives a session's files, by path."""

import json
import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

from apps.stores.discovery import Store
from apps.sync.adding import add_source
from apps.sync.run import sync_source

START_MS = 1_788_253_200_000
CONFIGS = {
    "claude-code": {
        "agents/scout.md": "---\nname: scout\ndescription: >\n  Looks\ntools: [Read, Grep]\nmaxTurns: 3\n---\nLook.\n",
        "skills/notes/SKILL.md": "---\nname: notes\ndescription: 'Notes'\nmetadata:\n  a: &x 1\n  b: *x\n---\nHi\n",
        ".claude.json": '{"mcpServers": {"files": {"command": "f", "args": ["-v"], "env": {"A": "b"}}}}',
    },
    "codex": {"config.toml": '[mcp_servers.files]\ncommand = "f"\nargs = ["-v"]\nenv = { A = "b" }\ntimeout = 1.5\n'},
    "crabtalk": {"local/settings.toml": '[mcps.files]\ncommand = "f"\nargs = ["-v"]\nauto_restart = true\n'},
    "gemini-cli": {
        "settings.json": '{\n  // Servers\n  "mcpServers": {"files": {"url": "http://a.test", "timeout": 5}}\n}'
    },
}


@dataclass
class Talk:
    """Prompts, and then one reply if it has output `tokens`."""

    id: str
    prompts: list[str]
    title: str = ""
    parent: str = ""
    tokens: int = 0


def iso(number=0):
    return datetime.fromtimestamp(START_MS // 1000 + number, UTC).isoformat()


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values if value).encode()


def claude_code(talk):
    def line(kind, key, **message):
        envelope = {"uuid": f"{talk.id}-{key}", "sessionId": talk.parent or talk.id, "timestamp": iso()}
        return {"type": kind, **envelope, "message": message}

    reply = line("assistant", "reply", id=talk.id, content="Done", usage={"output_tokens": talk.tokens})
    prompts = (line("user", text[:20], content=text) for text in talk.prompts)
    path = f"{talk.parent}/subagents/{talk.id}" if talk.parent else talk.id
    title = talk.title and {"type": "custom-title", "customTitle": talk.title}
    return {f"projects/shop/{path}.jsonl": lines(*prompts, talk.tokens and reply, title)}


def codex(talk):
    def line(kind, **payload):
        return {"timestamp": iso(), "type": kind, "payload": payload}

    source = {"subagent": {"thread_spawn": {"parent_thread_id": talk.parent}}} if talk.parent else "cli"
    usage = {"input_tokens": 1, "output_tokens": talk.tokens}
    rollout = lines(
        line("session_meta", id=talk.id, timestamp=iso(), source=source),
        *(
            line("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
            for text in talk.prompts
        ),
        talk.tokens and line("token_usage_record", response_id=talk.id, usage=usage),
    )
    index = {"session_index.jsonl": lines({"id": talk.id, "thread_name": talk.title})} if talk.title else {}
    return {f"sessions/2026/09/01/rollout-2026-09-01T09-00-00-{talk.id}.jsonl": rollout, **index}


def gemini_cli(talk):
    chat = lines(
        {"sessionId": talk.id, "projectHash": "ab", "startTime": iso()},
        *({"id": text[:20], "type": "user", "timestamp": iso(), "content": text} for text in talk.prompts),
        talk.tokens and {"id": "reply", "type": "gemini", "content": "Done", "tokens": {"output": talk.tokens}},
        talk.title and {"$set": {"summary": talk.title}},
    )
    return {f"tmp/shop/chats/{talk.parent + '/' if talk.parent else ''}session-{talk.id}.jsonl": chat}


def opencode(talk):
    session = {"id": talk.id, "slug": "ses_1", "title": talk.title, "parentID": talk.parent}
    files = {}
    for number, text in enumerate(talk.prompts):
        key = f"{talk.id}-{number}-{text[:20]}"
        files[f"storage/part/{key}/{key}.json"] = lines({"type": "text", "text": text})
        files[f"storage/message/{talk.id}/{key}.json"] = lines({"role": "user", "time": {"created": START_MS}})
    if talk.tokens:
        reply = {"role": "assistant", "time": {"created": START_MS + 1}, "tokens": {"output": talk.tokens}}
        files[f"storage/message/{talk.id}/{talk.id}-reply.json"] = lines(reply)
    return {**files, f"storage/session/shop/{talk.id}.json": lines(session | {"time": {"created": START_MS}})}


def atif(talk):
    steps = [{"source": "user", "message": text, "timestamp": iso()} for text in talk.prompts]
    if talk.tokens:
        steps.append({"source": "agent", "message": "Done", "metrics": {"completion_tokens": talk.tokens}})
    steps = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    return {f"{talk.id}.json": lines({"schema_version": "ATIF-v1.6", "session_id": talk.id, "steps": steps})}


def arc_llama(talk):
    messages = [{"role": "user", "content": text, "timestamp": START_MS // 1000} for text in talk.prompts]
    chat = {"id": talk.id, "title": talk.title, "created_at": START_MS // 1000, "messages": messages}
    return {f"chats/{talk.id}.json": lines(chat)}


def vtcode(talk):
    metadata = {"session_id": talk.id, "turn_number": 1, "written_at": iso()}
    messages = ({"turn": number, "role": "user", "content": text} for number, text in enumerate(talk.prompts))
    snapshot = lines({"_type": "metadata", "_metadata": metadata}, *messages)
    return {f".vtcode/history/{talk.id}_0001_20260901T090000Z.jsonl": snapshot}


def tinyagents(talk):
    messages = [{"user": {"content": [{"text": text}]}} for text in talk.prompts]
    if talk.tokens:
        usage = {"input_tokens": 1, "output_tokens": talk.tokens}
        messages.append({"assistant": {"id": talk.id, "content": [{"text": "Done"}], "usage": usage}})
    checkpoints = (
        {
            "thread_id": talk.id,
            "checkpoint_id": f"c{number + 1}",
            "parent_checkpoint_id": f"c{number}" if number else None,
            "state": {"messages": messages[: number + 1]},
            "next_nodes": [],
        }
        for number in range(len(messages))
    )
    return {f"{talk.id}.jsonl": lines(*checkpoints)}


def tinycortex(talk):
    turn = "---\nsession_id: {}\nseq: {}\ntimestamp_ms: {}\nrole: user\ncost_microdollars: 0\n---\n\n{}\n"
    return {
        f"memory_tree/content/episodic/{talk.id}/{seq:06}.md": turn.format(talk.id, seq, START_MS, text).encode()
        for seq, text in enumerate(talk.prompts)
    }


def crabtalk(talk):
    steps = [{"message": {"role": "user", "content": text}} for text in talk.prompts]
    if talk.tokens:
        steps.append({"event": "done", "iterations": 1, "usage": {"completion_tokens": talk.tokens}, "ts": iso()})
    files = {f"sessions/{talk.id}/step-{number:06}": lines(step) for number, step in enumerate(steps, 1)}
    meta = {"agent": "crab", "created_by": "user", "created_at": iso(), "title": talk.title}
    return {**files, f"sessions/{talk.id}/meta": lines(meta)}


WRITERS = {
    writer.__name__.replace("_", "-"): writer
    for writer in (claude_code, codex, gemini_cli, opencode, atif, arc_llama, vtcode, tinyagents, tinycortex, crabtalk)
}


class Folder:
    """A registered store of one kind, which the test writes as its agent would."""

    def __init__(self, kind, root):
        self.kind, self.root = kind, root
        self._written = {}
        root.mkdir(parents=True, exist_ok=True)
        self.source = add_source(Store(kind, root))

    def write(self, *fields, replacing=False, **named):
        """In place, or by renaming a new file over the old. Returns the file that holds the last prompt."""
        talk = Talk(*fields, **named)
        files = {self.root / path: data for path, data in WRITERS[self.kind](talk).items()}
        for path in self._written.get(talk.id, set()) - files.keys():
            path.unlink(missing_ok=True)
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if replacing or not path.exists() or path.read_bytes() != data:
                target = self.root / "new.tmp" if replacing else path
                target.write_bytes(data)
                os.replace(target, path)
        self._written[talk.id] = set(files)
        last = json.dumps(talk.prompts[-1])[1:-1][:20].encode()
        return next(path for path, data in files.items() if last in data)

    def files_of(self, native_id):
        return sorted(self._written[native_id])

    def sync(self):
        self.source = sync_source(self.source).source
        return self

    def session(self, native_id):
        return self.source.sessions.get(native_id=native_id, replaced=False)

    def prompts(self, native_id, **filters):
        """Of all the sessions that have had this id."""
        sessions = self.source.sessions.filter(native_id=native_id).order_by("pk")
        steps = (step for each in sessions for step in each.steps.filter(kind__in=("prompt", "task"), **filters))
        return [step.body.content.text for step in steps]

    def problems(self):
        return [problem.message for problem in self.source.problems.open()]


def opencode_database(root, rows):
    """`rows` are the JSON of one session's messages, each with the JSON of its parts."""
    root.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(root / "opencode.db")) as database, database:
        database.executescript("""
            CREATE TABLE session (id, title, time_created, time_updated);
            CREATE TABLE message (id, session_id, time_created, time_updated, data);
            CREATE TABLE part (id, message_id, session_id, time_created, time_updated, data);
            INSERT INTO session VALUES ('ses_1', 'Cart', 1788253200000, 1788253200000);
        """)
        for key, (message, parts) in enumerate(rows):
            database.execute("INSERT INTO message VALUES (?, 'ses_1', ?, 0, ?)", (f"m{key}", START_MS + key, message))
            values = [(f"p{key}-{number}", f"m{key}", part) for number, part in enumerate(parts)]
            database.executemany("INSERT INTO part VALUES (?, ?, 'ses_1', 0, 0, ?)", values)
    return root / "opencode.db"
