"""The text of Codex's content blocks, and telling what a person typed from what was injected."""

import html
import re
from typing import Any

from apps.stores.reading.images import image_from_url
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.values import as_list, as_objects, as_text, dig, joined, label_by_prefix
from apps.stores.records import HOOK, Image

_INJECTED = {
    "# AGENTS.md instructions": "AGENTS.md",
    "<user_instructions>": "AGENTS.md",
    "<environment_context>": "Environment",
    "<subagent_notification>": "Subagent notification",
    "<turn_aborted>": "Interruption",
    "<skill>": "Skill",
    "<user_shell_command>": "Shell command",
    "<user_action>": "Action",
    "<recommended_plugins>": "Plugins",
    "<codex_internal_context": "Internal",
}
EDITOR = "Editor"
_EDITOR_CONTEXT = "# Context from my IDE setup:"
_REQUEST = "## My request for Codex:"
_REQUEST_LINE = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_WARNINGS = (
    "Warning: apply_patch was requested via ",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged",
)
_HOOK = re.compile(r'<hook_prompt hook_run_id="(?:([a-zA-Z_-]+):)?[^"]*">(.*?)</hook_prompt>', re.DOTALL)
_SHELL_LINE = re.compile(r"\s*<user_shell_command>\s*<command>(.*?)</command>\s*<result>(.*)</result>", re.DOTALL)
_NOTIFICATION = re.compile(r"\s*<subagent_notification>(.*)</subagent_notification>\s*", re.DOTALL)
_PLAN_TAG = re.compile(r"^</?proposed_plan>[ \t]*(?:\n|$)", re.MULTILINE)
_IMAGE_WRAPPER = re.compile(r"<image\b[^\n]*>|</image>")
_WHOLE_ELEMENT = re.compile(r"\s*<([a-z]+_[a-z_]+)[ >].*</\1>\s*", re.DOTALL)


def text_and_images(content: Any) -> tuple[str, list[Image]]:
    if isinstance(content, str):
        return content, []
    texts: list[str] = []
    images = []
    for block in as_objects(content):
        url = block.get("image_url")
        text = as_text(block.get("text"))
        if image := image_from_url(url):
            images.append(image)
        elif url:
            texts.append(f"[Image: {as_text(url).partition(';base64,')[0]}]")
        elif text and not _IMAGE_WRAPPER.fullmatch(text):
            texts.append(text)
    leading = [text.removesuffix("\n") for text in texts[:-1]]
    return "\n".join(leading + texts[-1:]), images


def text_in(content: Any) -> str:
    return text_and_images(content)[0]


def injected_label(message: Object) -> str | None:
    """Name what a `user` message is if nobody typed it, as far as it tells by itself."""
    for kind in as_list(dig(message, "internal_chat_message_metadata_passthrough", "content_item_kinds")):
        if as_text(kind).startswith("user.") and kind != "user.shell_command":
            return None
    content = message.get("content")
    if isinstance(content, str):
        return _label(content)
    labels = [_label(as_text(block.get("text"))) for block in as_objects(content)]
    return labels[0] if labels and None not in labels else None


def split_context(text: str) -> tuple[str, str, str]:
    """Split a prompt into a label, what an app or editor put before the request, and the request."""
    context, separator, typed = text.partition(_REQUEST)
    if separator and text.startswith(_EDITOR_CONTEXT):
        return EDITOR, context.strip(), typed.strip()
    # Attached files, open tabs, comments on a diff and the like each come under a heading, or in a tag.
    request = _REQUEST_LINE.search(text)
    if request and text.lstrip().startswith(("#", "<")):
        return "Attachments", text[: request.start()].strip(), text[request.end() :].strip()
    return "", "", text


def is_warning(text: str) -> bool:
    return text.startswith(_WARNINGS)


def hook_message(text: str) -> tuple[str, str] | None:
    """Return the step's name and what the hooks said, if this message is theirs."""
    first = _HOOK.match(text.lstrip())
    if not first:
        return None
    event = (first[1] or "").title().replace("_", "").replace("-", "")
    said = [html.unescape(match[2]).strip() for match in _HOOK.finditer(text)]
    return joined(": ", HOOK, event), "\n\n".join(said)


def shell_line(text: str) -> tuple[str, str] | None:
    """Return the command and its result, if this is a `!` line that the person ran."""
    match = _SHELL_LINE.match(text)
    return (match[1].strip(), match[2].strip()) if match else None


def subagents_report(text: str) -> str:
    """Return a subagent's last words, if this is the notification that it has completed."""
    match = _NOTIFICATION.fullmatch(text)
    return as_text(dig(value_or_text(match[1].strip()), "status", "completed")) if match else ""


def without_plan_tags(reply: str) -> str:
    """Leave a proposed plan as the Markdown that it is."""
    return _PLAN_TAG.sub("", reply)


def _label(text: str) -> str | None:
    """Label an injected text: with "" if it is an element that we have no name for, and None if it looks typed."""
    if label := label_by_prefix(text, _INJECTED):
        return label
    return "" if _WHOLE_ELEMENT.fullmatch(text) else None
