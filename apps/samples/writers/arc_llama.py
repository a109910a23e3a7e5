from collections.abc import Sequence
from pathlib import Path

from apps.samples.takes import Take
from apps.samples.writers.common import carry_out, renamed
from apps.stores.formats.arc_llama import operations
from apps.stores.formats.arc_llama.chats import Chat, Compaction, Message

TOOLS = {"Read": "read_file", "Grep": "search_files", "Bash": "run_command"}


def write(root: Path, takes: Sequence[Take]) -> None:
    for folder in operations.NEW_STORE_FOLDERS:
        (root / folder).mkdir(parents=True)
    for take in takes:
        carry_out(root, operations.save(root, _chat(take), now=take.ended_at.timestamp()), take.ended_at)


def _chat(take: Take) -> Chat:
    messages: list[Message] = []
    compaction = None
    for turn in take.turns:
        if summary := turn.rounds[0].summary:
            compaction = Compaction(len(messages), summary)
        images = (f"data:image/png;base64,{turn.picture}",) if turn.picture else ()
        messages.append(Message("user", turn.prompt, turn.at.timestamp(), images=images))
        for each in turn.rounds:
            if each.text:
                status = turn.stop if turn.stop and each is turn.rounds[-1] else "completed"
                messages.append(Message("assistant", each.text, each.at.timestamp(), status, thinking=each.thinking))
            for call in each.calls:
                text = f"{renamed(call, TOOLS)[0]}:\n{call.output}"
                messages.append(Message("tool", text, each.end_of(call).timestamp()))
    script = take.script
    return Chat(
        str(take.id), script.title, take.started_at.timestamp(), None, tuple(messages), script.folder, compaction
    )
