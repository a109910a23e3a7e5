"""Telling what a person typed from everything else that Claude Code files under `user`."""

import re
from typing import NamedTuple

from apps.stores.reading.values import as_text, dig, label_by_prefix
from apps.stores.records import COMMAND_OUTPUT, HOOK, SHELL_OUTPUT, Kind, Status

TEAMMATE_MESSAGE = "Teammate message"
PEER_MESSAGE = "Message from another agent"

_INJECTED = {
    "<local-command-": COMMAND_OUTPUT,
    "<bash-stdout>": SHELL_OUTPUT,
    "<bash-stderr>": SHELL_OUTPUT,
    "<task-notification>": "Task notification",
    "<agent-notification>": "Task notification",
    "<bash-notification>": "Task notification",
    "<teammate-message": TEAMMATE_MESSAGE,
    "<agent-message": PEER_MESSAGE,
    "<cross-session-message": PEER_MESSAGE,
    "Stop hook feedback:": f"{HOOK}: Stop",
    "SubagentStop hook feedback:": f"{HOOK}: SubagentStop",
    "Operation stopped by hook:": HOOK,
    "<user-prompt-submit-hook>": f"{HOOK}: UserPromptSubmit",
    "<session-start-hook>": f"{HOOK}: SessionStart",
    "<post-tool-use-hook>": f"{HOOK}: PostToolUse",
}
_INJECTED_NAMES = {"Base directory for this skill:": "Skill", "<system-reminder>": "Reminder", "<ide_": "Editor"}
_SENDERS = {"peer": PEER_MESSAGE, "coordinator": PEER_MESSAGE, "task-notification": "Task notification"}
_TEAMMATE_TAG = re.compile(r"</?teammate-message[^>]*>")
_OUTPUT_TAG = re.compile(r"</?(?:local-command|bash)-(?:stdout|stderr|caveat)>")
_WRAPPER = re.compile(r"\s*<(system-reminder|ide_opened_file|ide_selection)>.*?</\1>\s*", re.DOTALL)


class Part(NamedTuple):
    kind: Kind
    text: str
    name: str = ""
    status: Status | None = None


def split_wrappers(text: str) -> tuple[str, str]:
    """Split a message into the editor context and reminders that lead it, and the rest."""
    end = 0
    while match := _WRAPPER.match(text, end):
        end = match.end()
    return text[:end].strip(), text[end:]


def classify(text: str) -> Part:
    """Tell what kind of step a text is. Only known tags count: people do begin prompts with <div>."""
    start = text.lstrip()
    if start.startswith("[Request interrupted"):
        return Part(Kind.NOTICE, start.strip("[]\n "), "Interrupted", Status.INTERRUPTED)
    if start.startswith(("<command-name>", "<command-message>", "<command-args>")):
        name = _element(start, "command-name") or _element(start, "command-message")
        return Part(Kind.COMMAND, f"/{name.removeprefix('/')} {_element(start, 'command-args')}".strip())
    if start.startswith("<bash-input>"):
        return Part(Kind.COMMAND, f"! {_element(start, 'bash-input')}")
    if label := label_by_prefix(start, _INJECTED):
        return Part(Kind.CONTEXT, _OUTPUT_TAG.sub("", text), label)
    return Part(Kind.PROMPT, text)


def is_said_in_approving(text: str) -> bool:
    """Whether the text beside a call's result is a person's. Claude Code puts only tags and one notice there."""
    words = text.strip()
    return bool(words) and not words.startswith("<") and words != "Tool loaded."


def name_of_injected(text: str) -> str:
    """Name a text that is known not to be a person's."""
    return label_by_prefix(text, _INJECTED_NAMES) or ""


def from_sender(part: Part, origin: object) -> Part:
    """Make context of a prompt whose `origin` says that no person sent it."""
    sender = as_text(dig(origin, "kind"))
    if part.kind is Kind.PROMPT and sender in _SENDERS:
        return Part(Kind.CONTEXT, part.text, _SENDERS[sender])
    return part


def teammates_task(message: str) -> Part:
    return Part(Kind.TASK, _TEAMMATE_TAG.sub("", message).strip())


def _element(text: str, tag: str) -> str:
    _, _, rest = text.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0].strip()
