"""What a record says, in the shape of any release."""

import re
from enum import Enum, auto
from typing import Any, NamedTuple

from apps.stores.reading.images import as_image, image_from_url
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.questions import note_answers
from apps.stores.reading.tools import verb_in
from apps.stores.reading.values import as_object, as_objects, as_text, counts_in, dig, text_or_json
from apps.stores.records import Image, Step, Tokens, Verb

TOOLS = {"ask_user": Verb.QUESTION}

_CLIENT_BLOCK = re.compile(r"\s*<(environment|instructions)>\n?(.*?)\n?</\1>\s*", re.DOTALL)
_SKILL_OPENING = re.compile(r'(?:\A|\n\n)<skill name="([^"\n]{1,200})">\n')
_SKILL_CLOSING = "\n</skill>"


class Shape(Enum):
    MARKER = auto()
    EVENT = auto()
    MESSAGE = auto()
    OTHER = auto()


class Call(NamedTuple):
    id: str
    tool: str
    arguments: Any


class Prompt(NamedTuple):
    before: list[tuple[str, str]]  # The label and text of each block that the client put in front.
    typed: str
    skills: list[tuple[str, str]]


def shape_of(record: Object) -> Shape:
    if "archive_name" in record or "compact" in record:
        return Shape.MARKER
    if "event" in record:
        return Shape.EVENT
    return Shape.MESSAGE if "message" in record or "role" in record else Shape.OTHER


def blocks_of(message: Object) -> list[Object]:
    """Return a message's content as the blocks of 0.0.22, which earlier releases spread over several keys."""
    content = message.get("content")
    blocks = _as_blocks(content)
    if message.get("role") == "tool" and not any(block.get("type") == "tool_result" for block in blocks):
        result = {"tool_use_id": message.get("tool_call_id"), "name": message.get("name"), "content": content}
        return [{"type": "tool_result", **result}]
    for call in as_objects(message.get("tool_calls")):
        blocks.append({**as_object(call.get("function")), "type": "tool_use", "id": call.get("id")})
    return [{"type": "thinking", "thinking": message.get("reasoning_content")}, *blocks]


def text_and_images(content: Any) -> tuple[str, list[Image]]:
    texts = []
    images = []
    for block in _as_blocks(content):
        if block.get("type") == "text":
            texts.append(as_text(block.get("text")))
        elif block.get("type") in ("image", "image_url"):
            source = as_object(block.get("source") or block.get("image_url"))
            url = as_text(source.get("url"))
            if image := as_image(source.get("media_type"), source.get("data")) or image_from_url(url):
                images.append(image)
            else:
                texts.append(f"[Image: {url.partition(';base64,')[0] or 'not shown'}]")
    return "\n\n".join(texts), images


def call_of(fields: Object) -> Call:
    """Read a call from a `tool_use` block or an item of a `tool_start` event."""
    arguments = _parsed(fields.get("input", fields.get("arguments")))
    return Call(as_text(fields.get("id")), as_text(fields.get("name")), arguments)


def describe_call(step: Step, call: Call) -> None:
    """Set a step's tool and arguments. Every MCP tool is called through `mcp`, and its server is not recorded."""
    step.name = call.tool
    step.arguments = call.arguments
    if call.tool == "mcp" and as_text(dig(call.arguments, "name")):
        step.name = call.arguments["name"]
        step.arguments = _parsed(call.arguments.get("args"))
        step.facts["Called through"] = "MCP"


def describe_result(step: Step, content: Any) -> None:
    step.output, step.images = text_and_images(content)
    verb = verb_in(TOOLS, step.name)
    if verb is Verb.QUESTION:
        answers = value_or_text(step.output)
        note_answers(step, lambda _, question: dig(answers, as_text(question.get("question"))))
    if verb is not Verb.SHELL:
        return
    match value_or_text(step.output):
        case {"exit_code": code, "stdout": str(stdout), "stderr": str(stderr), **others} if not others:
            if stdout and stderr and not stdout.endswith("\n"):
                stdout += "\n"
            step.output = stdout + stderr
            step.facts["Exit code"] = code


def split_prompt(text: str) -> Prompt:
    before = []
    start = 0
    while block := _CLIENT_BLOCK.match(text, start):
        before.append((block[1].capitalize(), block[2]))
        start = block.end()
    text = text[start:]
    if not text.endswith(_SKILL_CLOSING):
        return Prompt(before, text, [])
    typed, *parts = _SKILL_OPENING.split(text)
    skills = [(name, body.removesuffix(_SKILL_CLOSING)) for name, body in zip(parts[::2], parts[1::2], strict=True)]
    return Prompt(before, typed or " ".join(f"/{name}" for name, _ in skills), skills)


def tokens_of(usage: Object) -> Tokens | None:
    """Read a run's usage. Whether `prompt_tokens` includes the cache depends on the provider, which is not recorded."""
    prompt, output = counts_in(usage, "prompt_tokens", "completion_tokens")
    hit, miss = counts_in(usage, "prompt_cache_hit_tokens", "prompt_cache_miss_tokens")
    if "input_tokens" in usage:
        output, reasoning, uncached = counts_in(usage, "output_tokens", "reasoning_tokens", "input_tokens")
        tokens = Tokens(uncached, output + reasoning, *counts_in(usage, "cache_read_tokens", "cache_write_tokens"))
    elif hit + miss == prompt:
        tokens = Tokens(miss, output, cache_read=hit)
    else:
        tokens = Tokens(prompt, output, cache_read=hit, cache_write=miss)
    return None if tokens == Tokens(0, 0) else tokens


def _as_blocks(content: Any) -> list[Object]:
    if content is None:
        return []
    if not isinstance(content, list):
        return [{"type": "text", "text": text_or_json(content)}]
    return [item if isinstance(item, dict) else {"type": "text", "text": item} for item in content or [""]]


def _parsed(arguments: Any) -> Any:
    return None if arguments == "" else value_or_text(arguments)
