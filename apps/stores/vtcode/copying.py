"""Saving any session's conversation as one VT Code snapshot."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from apps.stores.errors import Conflict, Invalid
from apps.stores.jsonl import Object
from apps.stores.records import Kind, Status, Step
from apps.stores.vtcode import layout
from apps.stores.vtcode.flattening import messages_to_history_messages
from apps.stores.vtcode.messages import compact
from apps.stores.vtcode.operations import Written, write_history

USER_KINDS = (Kind.PROMPT, Kind.TASK, Kind.COMMAND)
NOTE_LABELS = {Kind.COMPACTION: "Summary", Kind.LESSON: "Lesson", Kind.CHECKPOINT: "State", Kind.CONTEXT: "Context"}

_LOSSES: dict[str, Callable[[Step], object]] = {
    "Times and durations are left out.": lambda step: step.at or step.duration_ms is not None,
    "Models, tokens and cost are left out.": lambda step: step.request,
    "Images become the text [Image].": lambda step: step.images,
    "Whether a call failed is left out, unless its output says so.": lambda step: (
        step.kind == Kind.CALL and step.status in (Status.FAILED, Status.INTERRUPTED)
    ),
    "Details beside a step, such as exit codes, are left out.": lambda step: step.facts or step.edits,
    "The steps of subagents are left out.": lambda step: step.depth or step.subagent,
    "Branches that were rewound are left out.": lambda step: step.undone,
    "Notices, such as errors and interruptions, are left out.": lambda step: step.kind == Kind.NOTICE,
    "Summaries, lessons, state and injected text become system messages.": lambda step: step.kind in NOTE_LABELS,
    "Commands, tasks and steering become ordinary prompts.": lambda step: step.steer or step.kind in USER_KINDS[1:],
}


def losses(steps: Sequence[Step]) -> list[str]:
    """What the format cannot hold of this conversation, a sentence each."""
    found = [sentence for sentence, applies in _LOSSES.items() if any(map(applies, steps))]
    return ["The title is left out.", *found]


def save_conversation(root: Path, session_id: str, steps: Sequence[Step]) -> Written:
    if not session_id:
        raise Invalid("native_id", "It cannot be empty.")
    if any(not entry.fault and layout.session_in(root, entry.path) == session_id for entry in layout.list_files(root)):
        raise Conflict(f"This store already has a session called {session_id!r}. Choose another id.")
    messages = messages_to_history_messages(list(_messages(steps)))
    return write_history(root, session_id, messages, len(messages), "copy")


def _messages(steps: Sequence[Step]) -> Iterator[Object]:
    for number, step in enumerate((step for step in steps if not step.depth and not step.undone), 1):
        if step.kind == Kind.CALL:
            yield from _call(step, f"call_{number}")
        elif step.kind == Kind.THINKING and step.text.strip():
            yield {"role": "assistant", "reasoning": step.text}
        elif step.kind in NOTE_LABELS:
            # The label keeps a note from being taken for one of VT Code's own compaction markers.
            yield {"role": "system", "content": f"{step.name or NOTE_LABELS[step.kind]}:\n{step.text}"}
        elif step.kind in (*USER_KINDS, Kind.REPLY):
            yield {"role": "user" if step.kind in USER_KINDS else "assistant", "content": _parts(step.text, step)}


def _call(step: Step, call_id: str) -> Iterator[Object]:
    arguments = step.arguments if isinstance(step.arguments, str) else compact(step.arguments or {})
    function = {"name": " ".join(step.name.split()), "arguments": arguments}
    yield {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]}
    if step.output is not None or step.status not in (None, Status.UNANSWERED):
        yield {"role": "tool", "tool_call_id": call_id, "content": _parts(step.output or "", step)}


def _parts(text: str, step: Step) -> list[Object]:
    return [*([{"text": text}] if text else []), *({"type": "image"} for _ in step.images)]
