"""The fields of a transcript line that we use, and what its content blocks and usage mean."""

import re
from typing import Any

import msgspec

from apps.stores.reading.images import as_image
from apps.stores.reading.jsonl import Damaged, Object, decode_object
from apps.stores.reading.values import (
    as_count,
    as_list,
    as_object,
    as_objects,
    as_text,
    counts_in,
    dig,
    text_or_json,
)
from apps.stores.records import Edit, Image, Tokens

_PERSISTED = re.compile(r"<persisted-output>.{0,200}?saved to: ([^\n]+)", re.DOTALL)


class TranscriptLine(msgspec.Struct, rename="camel"):
    """One line of a transcript. No schema is published, so no field's type is taken on trust."""

    type: Any = None
    subtype: Any = None
    uuid: Any = None
    parent_uuid: Any = None
    timestamp: Any = None
    session_id: Any = None
    cwd: Any = None
    git_branch: Any = None
    version: Any = None
    message: Any = None
    content: Any = None
    attachment: Any = None
    is_sidechain: Any = None
    is_meta: Any = None
    is_compact_summary: Any = None
    is_api_error_message: Any = None
    prompt_source: Any = None
    request_session_id: Any = None
    forked_from: Any = None
    compact_metadata: Any = None
    custom_title: Any = None
    ai_title: Any = None
    summary: Any = None
    leaf_uuid: Any = None
    operation: Any = None
    reason: Any = None
    error: Any = None
    origin: Any = None
    request_id: Any = None
    agent_name: Any = None
    agent_setting: Any = None
    plan_content: Any = None
    tool_denial_kind: Any = None
    permission_decision: Any = None
    hook_errors: Any = None
    stop_reason: Any = None
    data: Any = None
    call_id: Any = msgspec.field(default=None, name="parentToolUseID")  # The call that a progress line is about.
    cost_usd: Any = msgspec.field(default=None, name="costUSD")
    total_cost_usd: Any = msgspec.field(default=None, name="totalCostUSD")
    tool_use_result: msgspec.Raw = msgspec.Raw()  # Often larger than all the rest, and seldom needed.

    def result_detail(self) -> Object:
        try:
            return decode_object(bytes(self.tool_use_result)) if self.tool_use_result else {}
        except Damaged:
            return {}


decode_line = msgspec.json.Decoder(TranscriptLine).decode


def blocks_of(content: Any) -> list[Object]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)


def text_and_images(content: Any) -> tuple[str, list[Image]]:
    if isinstance(content, str):
        return content, []
    texts = []
    images = []
    for block in as_objects(content):
        kind = block.get("type")
        source = as_object(block.get("source"))
        image = as_image(source.get("media_type"), source.get("data"))
        if kind == "text":
            texts.append(as_text(block.get("text")))
        elif kind == "image" and image:
            images.append(image)
        elif kind in ("image", "document"):
            label = as_text(block.get("title") or source.get("url") or source.get("media_type"))
            texts.append(f"[{kind.title()}: {label}]" if label else f"[{kind.title()}]")
        elif kind != "tool_result":
            shown = {key: value for key, value in block.items() if not key.startswith("encrypted")}
            texts.append(text_or_json(shown))
    return "\n".join(texts), images


def persisted_path(output: str) -> str:
    match = _PERSISTED.match(output)
    return match[1].strip() if match else ""


def recorded_edits(detail: Object) -> list[Edit]:
    """Return the patch as Claude Code applied it, which unlike the call's arguments has line numbers."""
    lines = []
    for hunk in as_objects(detail.get("structuredPatch")):
        numbers = [as_count(hunk.get(key)) for key in ("oldStart", "oldLines", "newStart", "newLines")]
        lines.append("@@" if None in numbers else "@@ -{},{} +{},{} @@".format(*numbers))
        lines += map(as_text, as_list(hunk.get("lines")))
    path = as_text(detail.get("filePath"))
    return [Edit(path, "\n".join(lines))] if path and lines else []


def tokens_of(usage: Object) -> Tokens:
    one_hour = as_count(dig(usage, "cache_creation", "ephemeral_1h_input_tokens")) or 0
    names = ("cache_creation_input_tokens", "input_tokens", "output_tokens", "cache_read_input_tokens")
    written, uncached, output, read = counts_in(usage, *names)
    return Tokens(uncached, output, cache_read=read, cache_write=written, cache_write_1h=min(one_hour, written))


def tier_of(usage: Object) -> str:
    if usage.get("speed") == "fast":
        return "fast"
    tier = as_text(usage.get("service_tier"))
    return tier if tier in ("priority", "flex", "batch") else ""


def searches_in(detail: Object) -> int:
    """Count the searches behind a WebSearch result. Older releases give no count, but one list of links for each."""
    return as_count(detail.get("searchCount")) or len(as_objects(detail.get("results")))


def error_text(error: Any) -> str:
    """Describe an API error by its status and message. The line also has every header of the response."""
    message = as_text(
        dig(error, "error", "error", "message") or dig(error, "error", "message") or dig(error, "message")
    )
    if not message and not isinstance(error, dict):
        return text_or_json(error)
    message = message or as_text(dig(error, "cause", "code")) or "The API gave no reason."
    return f"{dig(error, 'status') or ''} {message}".strip()
