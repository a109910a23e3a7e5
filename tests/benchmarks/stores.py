"""Each of the five stores at size."""

import json
from datetime import UTC, datetime, timedelta

from tests.benchmarks.measuring import import_measured, median_ms, print_table, serving, size_mb
from tests.support.desk import Desk
from tests.support.stores import append

START = datetime(2026, 9, 1, tzinfo=UTC)


def run(work, scratch):
    rows = []
    for label, write in STORES.items():
        store = work / f"store-{label.split(',')[0]}-{label.split()[-2]}".replace(" ", "-")
        if not store.exists():
            write(store)
        desk = Desk(scratch / store.name)
        cold = import_measured(desk, store)
        with serving(desk) as (_, client):
            assert client.get("/api/v1/problems").json()["items"] == []
            sync_ms = median_ms(lambda: client.post("/api/v1/sync"), 3)
        rows.append((label, size_mb(store), cold.seconds, cold.peak_mb, size_mb(desk.data), sync_ms))
    print_table(("Store", "Files, MB", "Cold import, s", "Peak memory, MB", "Stored, MB", "No-change sync, ms"), rows)


def _said(number):
    return {
        "role": "assistant" if number % 2 else "user",
        "content": f"Message {number} about order {number * 7919}. " * 4,
    }


def _arc_llama(root):
    for chat in range(10_000):
        at = START.timestamp() + chat
        messages = [{**_said(chat * 10 + number), "timestamp": at} for number in range(10)]
        document = {"id": f"c{chat}", "title": f"Chat {chat}", "created_at": at, "updated_at": at, "messages": messages}
        append(root / f"chats/folder-{chat % 20}/c{chat}.json", json.dumps(document, indent=2))


def _tinycortex(root):
    for number in range(100_000):
        (session, seq), message = divmod(number, 100), _said(number)
        at = int(START.timestamp() * 1000) + number
        header = f'session_id: "s{session}"\nseq: {seq}\ntimestamp_ms: {at}\nrole: "{message["role"]}"'
        text = f"---\n{header}\ncost_microdollars: 0\n---\n\n{message['content']}\n"
        append(root / f"memory_tree/content/episodic/s{session}/{seq:06}.md", text)


def _crabtalk(root):
    meta = json.dumps({"agent": "crab", "created_by": "user", "created_at": START.isoformat(), "title": ""})
    for number in range(100_000):
        session, step = divmod(number, 100)
        folder = root / f"sessions/crab_user_{session + 1}"
        if not step:
            append(folder / "meta", meta)
        append(folder / f"step-{step + 1:06}", json.dumps({"message": _said(number)}))


def _vtcode(root):
    for snapshot in range(500):
        at = START + timedelta(minutes=snapshot)
        marker = [{"role": "system", "content": "Previous conversation summary: orders"}] if snapshot else []
        messages = marker + [_said(number) for number in range(max(0, snapshot * 80 - 20), snapshot * 80 + 80)]
        facts = {
            "session_id": "long",
            "turn_number": len(messages),
            "reason": "compaction",
            "written_at": at.isoformat(),
        }
        lines = [{"_type": "metadata", "_metadata": {**facts, "message_count": len(messages)}}]
        lines += [{"turn": turn, **message, "timestamp": at.isoformat()} for turn, message in enumerate(messages)]
        name = f"long_{len(messages):04}_{at:%Y%m%dT%H%M%SZ}.jsonl"
        append(root / ".vtcode/history" / name, "".join(json.dumps(line) + "\n" for line in lines))


def _tinyagents(root, checkpoints):
    messages = []
    for step in range(1, checkpoints + 1):
        said = _said(step - 1)
        messages.append({said["role"]: {"content": [{"text": said["content"]}]}})
        lineage = {"checkpoint_id": f"ckpt-{step}", "parent_checkpoint_id": f"ckpt-{step - 1}" if step > 1 else None}
        record = {"thread_id": "long", **lineage, "run_id": "run-1", "namespace": [], "state": {"messages": messages}}
        rest = {"next_nodes": [], "completed_tasks": [], "pending_writes": [], "interrupts": []}
        line = json.dumps({**record, **rest, "metadata": {"source": "loop", "step": step}}, separators=(",", ":"))
        append(root / "long.jsonl", line + "\n")


STORES = {
    "arc-llama, 10,000 chats": _arc_llama,
    "tinycortex, 100,000 turns": _tinycortex,
    "crabtalk, 100,000 steps": _crabtalk,
    "VT Code, 500 snapshots": _vtcode,
    "tinyagents, 1,000 checkpoints": lambda root: _tinyagents(root, 1_000),
    "tinyagents, 2,000 checkpoints": lambda root: _tinyagents(root, 2_000),
}
