"""The text of Codex's content blocks, and telling what a person typed from what was injected."""

import re
from typing import Any

from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_list, as_object, as_objects, as_text, image_from_url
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
_EDITOR_CONTEXT, _EDITOR_REQUEST = "# Context from my IDE setup:", "## My request for Codex:"
_IMAGE_WRAPPER = re.compile(r"<image\b[^\n]*>|</image>")
_WHOLE_ELEMENT = re.compile(r"\s*<([a-z]+_[a-z_]+)[ >].*</\1>\s*", re.DOTALL)


def text_and_images(content: Any) -> tuple[str, list[Image]]:
    if isinstance(content, str):
        return content, []
    texts, images = [], []
    for block in as_objects(content):
        if image := image_from_url(url := block.get("image_url")):
            images.append(image)
        elif url:
            texts.append(f"[Image: {as_text(url).partition(';base64,')[0]}]")
        elif (text := as_text(block.get("text"))) and not _IMAGE_WRAPPER.fullmatch(text):
            texts.append(text)
    return "".join(text if text.endswith("\n") else f"{text}\n" for text in texts[:-1]) + "".join(texts[-1:]), images


def injected_label(message: Object) -> str | None:
    """What a `user` message is if nobody typed it, as far as it tells by itself."""
    labels = as_list(as_object(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds"))
    if any(as_text(label).startswith("user.") for label in labels if label != "user.shell_command"):
        return None
    content = message.get("content")
    texts = [content] if isinstance(content, str) else [as_text(block.get("text")) for block in as_objects(content)]
    names = [_label(text) for text in texts]
    return names[0] if names and None not in names else None


def split_editor_context(text: str) -> tuple[str, str]:
    context, found, typed = text.partition(_EDITOR_REQUEST)
    return (context.strip(), typed.strip()) if found and text.startswith(_EDITOR_CONTEXT) else ("", text)


def _label(text: str) -> str | None:
    start = text.lstrip()
    known = next((label for prefix, label in _INJECTED.items() if start.startswith(prefix)), None)
    return known or ("" if _WHOLE_ELEMENT.fullmatch(text) else None)
