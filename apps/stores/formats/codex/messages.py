"""The text of Codex's content blocks, and telling what a person typed from what was injected."""

import re
from typing import Any

from apps.stores.reading.images import image_from_url
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_list, as_objects, as_text, dig, label_by_prefix
from apps.stores.records import Image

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
_EDITOR_CONTEXT = "# Context from my IDE setup:"
_EDITOR_REQUEST = "## My request for Codex:"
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


def split_editor_context(text: str) -> tuple[str, str]:
    context, separator, typed = text.partition(_EDITOR_REQUEST)
    if separator and text.startswith(_EDITOR_CONTEXT):
        return context.strip(), typed.strip()
    return "", text


def _label(text: str) -> str | None:
    """Label an injected text: with "" if it is an element that we have no name for, and None if it looks typed."""
    if label := label_by_prefix(text, _INJECTED):
        return label
    return "" if _WHOLE_ELEMENT.fullmatch(text) else None
