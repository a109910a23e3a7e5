"""Telling what a person typed from everything else that Claude Code files under `user`."""

import re
from typing import NamedTuple

from apps.stores.reading.values import label_by_prefix
from apps.stores.records import Kind, Status

_INJECTED = {
    "<local-command-": "Command output",
    "<bash-stdout>": "Shell output",
    "<bash-stderr>": "Shell output",
    "<task-notification>": "Task notification",
    "<teammate-message": "Teammate message",
    "Stop hook feedback:": "Hook feedback",
}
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


def _element(text: str, tag: str) -> str:
    _, _, rest = text.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0].strip()
