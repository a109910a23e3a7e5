"""Writing the sample store."""

from collections.abc import Sequence
from pathlib import Path

from apps.stores.editing.chats import Chat, Compaction, Message
from apps.stores.formats.arc_llama.chat_files import ChatFiles
from apps.stores.sampling.files import carry_out
from apps.stores.sampling.played import PlayedSession

TOOLS = {"read": "read_file", "search": "search_files", "run": "run_command"}


def write(root: Path, sessions: Sequence[PlayedSession]) -> None:
    for played in sessions:
        carry_out(root, ChatFiles(root).save(_chat(played), now=played.ended_at.timestamp()), played.ended_at)


def _chat(played: PlayedSession) -> Chat:
    messages: list[Message] = []
    compaction = None
    for turn in played.turns:
        if summary := turn.rounds[0].summary:
            compaction = Compaction(len(messages), summary)
        images = (f"data:image/png;base64,{turn.picture}",) if turn.picture else ()
        messages.append(Message("user", turn.prompt, turn.at.timestamp(), images=images))
        for each in turn.rounds:
            if each.text:
                status = turn.stop if turn.stop and each is turn.rounds[-1] else "completed"
                messages.append(Message("assistant", each.text, each.at.timestamp(), status, thinking=each.thinking))
            for call in each.calls:
                text = f"{TOOLS.get(call.tool, call.tool)}:\n{call.output}"
                messages.append(Message("tool", text, each.end_of(call).timestamp()))
    script = played.script
    created_at = played.started_at.timestamp()
    return Chat(str(played.id), script.title, created_at, None, tuple(messages), script.folder, compaction)
