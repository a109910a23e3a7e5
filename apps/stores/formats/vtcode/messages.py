"""One message, from the flattened text of a history file or from the provider's own shape."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from apps.stores.reading.images import as_image
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_list, as_object, as_objects, as_text, as_time, dig
from apps.stores.records import Image, Origin

SUMMARIES = ("Previous conversation summary:", "Earlier context (abstract):", "Recent context (summary):")
ENVELOPE = "[Session Memory Envelope]"
REASONING = "[Reasoning: "
UNNAMED_TOOL = "tool"

_CALL = re.compile(r"^\[Tool call: ([^\n]{1,200}?) with args: ", re.MULTILINE)
_NEXT_CALL = re.compile(r"(?<=\])\n(?=\[Tool call: [^\n]{1,200}? with args: )")
_RESULT = re.compile(r"\[Tool response from ([^\n]{1,200}?): ")
_NEXT_RESULT = re.compile(r"(?<=\])\n(?=\[Tool response from )")
_SUMMARIZED = re.compile(r"Summarized \d+ earlier turns?\b")


class Call(NamedTuple):
    name: str
    arguments: str
    id: str = ""


@dataclass(slots=True, eq=False)
class Message:
    role: str
    text: str
    origin: Origin
    turn: int | None = None
    reasoning: str = ""
    calls: list[Call] = field(default_factory=list)
    call_id: str = ""  # Of a result, as is `tool`.
    tool: str = ""
    images: list[Image] = field(default_factory=list)
    at: int | None = None
    turn_ended_at: int | None = None
    is_unsent: bool = False  # A prompt as a checkpoint has it that was written before the prompt was sent.
    inherited: bool = False
    undone: bool = False

    @property
    def is_marker(self) -> bool:
        return self.role == "system" and self.text.startswith((*SUMMARIES, ENVELOPE))

    @property
    def looks_summarized(self) -> bool:
        """Whether it reads like the divider that older versions put first, in the user's name."""
        return self.role == "user" and bool(_SUMMARIZED.match(self.text))


def unflatten(line: Object, origin: Origin, *, gemini_roles: bool) -> list[Message]:
    """Read a history file's line. With the Gemini roles of early versions, results are the user's, and share lines."""
    role = line["role"].lower()
    content = line["content"]
    if role in ("assistant", "model"):
        rest, calls = _split_calls(content)
        text, reasoning = _split_reasoning(rest)
        return [Message("assistant", text, origin, reasoning=reasoning, calls=calls)]
    if role == "tool":
        return [_result(content, line, origin)]
    if role == "function" or (gemini_roles and _RESULT.match(content) and content.endswith("]")):
        return [_result(part, line, origin) for part in _NEXT_RESULT.split(content)]
    return [Message("user" if role == "user" else "system", content, origin)]


def from_provider(fields: Object, origin: Origin) -> Message:
    role = as_text(fields.get("role")).lower()
    content = fields.get("content")
    images = (as_image(part.get("mime_type"), part.get("data")) for part in as_objects(content))
    return Message(
        role if role in ("user", "assistant", "tool") else "system",
        text_of(content),
        origin,
        reasoning=as_text(fields.get("reasoning")).strip(),
        calls=calls_of(fields),
        call_id=as_text(fields.get("tool_call_id")),
        tool=as_text(fields.get("origin_tool")),
        images=list(filter(None, images)),
        at=as_time(dig(fields, "metadata", "timestamp")),
    )


def text_of(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(map(_part_text, as_list(content)))


def calls_of(fields: Object) -> list[Call]:
    """Read a message's calls. One with no function part is left out, as it is from a history file."""
    calls = []
    for call in as_objects(fields.get("tool_calls")):
        if function := as_object(call.get("function")):
            arguments = as_written(function.get("arguments", ""))
            calls.append(Call(as_text(function.get("name")) or UNNAMED_TOOL, arguments, as_text(call.get("id"))))
    return calls


def as_written(value: Any) -> str:
    """Return text as it is, and any other value as JSON in VT Code's own spelling."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _part_text(part: Any) -> str:
    fields = as_object(part)
    if fields.get("type") == "image":
        return "[Image]"
    if fields.get("type") == "file":
        name = fields.get("filename") or fields.get("file_id") or fields.get("file_url")
        return f"[File: {name}]" if name else "[File]"
    return as_text(fields.get("text", part))


def _split_calls(content: str) -> tuple[str, list[Call]]:
    """Split the calls off a message's end. Valid JSON holds no line that starts like one, so nothing is parsed."""
    heads = list(_CALL.finditer(content)) if content.endswith("]") else []
    ends = [head.start() for head in heads[1:]] + [len(content)]
    start = None
    for head, end in zip(heads, ends, strict=False):
        if _is_quoted(content[head.end() : end]):
            start = None
        elif start is None:
            start = head.start()
    if start is None:
        return content, []
    matches = filter(None, map(_CALL.match, _NEXT_CALL.split(content[start:])))
    calls = [Call(match[1], match.string[match.end() : -1]) for match in matches]
    return content[:start].removesuffix("\n"), calls


def _is_quoted(tail: str) -> bool:
    """Whether more text follows a call's closing bracket, which shows that the model only wrote about a call."""
    try:
        _, end = json.JSONDecoder().raw_decode(tail)
    except (ValueError, RecursionError):
        return False
    return tail[end:] != "]\n" and bool(re.match(r"\]\s", tail[end:]))


def _split_reasoning(content: str) -> tuple[str, str]:
    text, found, reasoning = f"\n{content}".rpartition(f"\n{REASONING}")
    return (text[1:], reasoning[:-1]) if found and reasoning.endswith("]") else (content, "")


def _result(content: str, line: Object, origin: Origin) -> Message:
    tool = as_text(line.get("tool_name"))
    if head := _RESULT.match(content):
        content = content[head.end() :].removesuffix("]")
        tool = tool or head[1]
    return Message("tool", content, origin, call_id=as_text(line.get("tool_call_id")), tool=tool)
