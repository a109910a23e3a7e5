"""Writing the sample store."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from apps.stores.formats.tinyagents import operations
from apps.stores.formats.tinyagents.native import NativeCheckpoint
from apps.stores.reading.jsonl import Object
from apps.stores.sampling.files import carry_out, compact
from apps.stores.sampling.played import moment, stable_id
from apps.stores.sampling.scripts import Graph, GraphStep

SYSTEM_TOKENS = 1_800


def write(root: Path, graphs: Sequence[Graph], now: datetime) -> None:
    root.mkdir(parents=True)
    for graph in graphs:
        start = moment(now, graph.days_ago, graph.at)
        for checkpoint in _checkpoints(graph, nonce=int(start.timestamp()) * 10**9):
            carry_out(root, operations.put(root, checkpoint), start + timedelta(minutes=3))


def _checkpoints(graph: Graph, nonce: int) -> Iterator[NativeCheckpoint]:
    labelled: dict[str, NativeCheckpoint] = {}
    latest: dict[str, NativeCheckpoint] = {}  # By subgraph.
    for number, step in enumerate(graph.steps, 1):
        parent = labelled[step.after] if step.after else latest.get(step.inside)
        state = parent.state if parent else {"messages": []}
        checkpoint = NativeCheckpoint(
            thread_id=graph.thread,
            checkpoint_id=f"ckpt-{nonce}-{number}",
            parent_checkpoint_id=parent.checkpoint_id if parent else None,
            namespace=[step.inside] if step.inside else [],
            state=state | step.set | {"messages": _messages(state["messages"], step, f"{graph.thread} {number}")},
            next_nodes=step.next,
            pending_writes=[{"node": node, "payload": payload} for node, payload in step.written.items()],
            metadata=_metadata(step, parent, latest.get(step.node) if step.node else None),
        )
        if parent and parent.run_id and not parent.interrupts and not step.after:
            checkpoint.run_id = parent.run_id
        elif step.node:
            checkpoint.run_id = f"run-{nonce}-{number}"
        if step.interrupt:
            checkpoint.interrupts = [{"id": f"ask-{number}", "node": step.node, "payload": step.interrupt}]
        elif step.node and not step.error:
            checkpoint.completed_tasks = [step.node]
        labelled[step.label] = latest[step.inside] = checkpoint
        yield checkpoint


def _metadata(step: GraphStep, parent: NativeCheckpoint | None, child: NativeCheckpoint | None) -> Object:
    metadata = {
        "source": "loop" if step.node else "update",
        "step": parent.metadata["step"] + 1 if parent else 1,
        "child_runs": [{"node": step.node, "graph_id": step.node, "run_id": child.run_id}] if child else [],
    }
    return metadata | ({"failed_node": step.node, "error": step.error} if step.error else {})


def _messages(earlier: list[Object], step: GraphStep, seed: str) -> list[Object]:
    messages = list(earlier)
    if step.results:
        for call, result in zip(earlier[-1]["assistant"]["tool_calls"], step.results, strict=True):
            messages.append({"tool": {"tool_call_id": call["id"], "content": [{"json": result}]}})
    if step.user:
        messages.append({"user": {"content": [{"text": step.user}]}})
    if step.say or step.call:
        calls = [
            {"id": f"call_{stable_id(seed, name).hex[:12]}", "name": name, "arguments": arguments}
            for name, arguments in step.call.items()
        ]
        answer = {"content": [{"text": step.say}] if step.say else [], "tool_calls": calls}
        usage = {
            "input_tokens": SYSTEM_TOKENS + len(compact(messages)) // 3,
            "output_tokens": len(compact(answer)) // 3,
            "cache_read_tokens": SYSTEM_TOKENS if earlier else 0,
        }
        messages.append({"assistant": {"id": f"chatcmpl-{stable_id(seed).hex[:12]}", **answer, "usage": usage}})
    return messages
