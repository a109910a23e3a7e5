"""The bytes of a turn file, in both dialects. The header looks like YAML, and a YAML parser would misread it."""

import json
import re
from contextlib import suppress
from enum import StrEnum

from msgspec import Struct

from apps.lib.decoding import text_of
from apps.stores.reading.jsonl import Damaged
from apps.stores.reading.values import note_unreadable

_OPENING = re.compile(r"\s*---[ \t]*(\r?)\n")
_QUOTED_LINE = re.compile(r'("(?:[^"\\]++|\\.)*+")(?:\n|\Z)', re.DOTALL)
_NEEDS_QUOTES = re.compile(r"""[\n:#"'\[\]{}]""")
_LOOKS_LIKE_HEADER = re.compile(
    r"\n[ \t]*(?:---|(?:session_id|seq|timestamp_ms|role|cost_microdollars|lesson|tool_calls_json)[ \t]*:)"
)
_NUMBER = re.compile(r"\s*[+-]?[0-9]{1,20}\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_decode_string = json.JSONDecoder(strict=False).decode


class Dialect(StrEnum):
    PLAIN = "plain"
    JSON = "json"


class Turn(Struct, frozen=True, kw_only=True):
    session_id: str
    seq: int = 0
    timestamp_ms: int | None = None
    role: str
    content: str
    cost_microdollars: int = 0  # 0: not billed, or not recorded.
    lesson: str | None = None
    tool_calls_json: str | None = None


def decode_turn(data: bytes) -> tuple[Turn, Dialect]:
    """Decode a turn file. Raises Damaged if the header is missing or never closed."""
    text = text_of(data)
    opening = _OPENING.match(text)
    if not opening:
        raise Damaged("it does not start with a `---` line" if text.strip() else "the file is empty", 1)
    text = text[opening.end() :]
    # Both writers end their own lines with LF, so a CR here means that the whole file was converted.
    header, quoted, body = _split(text.replace("\r\n", "\n") if opening[1] else text)
    turn = Turn(
        session_id=header.get("session_id", ""),
        seq=_number(header.get("seq")) or 0,
        timestamp_ms=_number(header.get("timestamp_ms")),
        role=header.get("role", ""),
        content=body.removeprefix("\n").removesuffix("\n"),
        cost_microdollars=max(_number(header.get("cost_microdollars")) or 0, 0),
        lesson=header.get("lesson"),
        tool_calls_json=header.get("tool_calls_json"),
    )
    return turn, Dialect.JSON if "role" in quoted else Dialect.PLAIN


def encode_turn(turn: Turn, dialect: Dialect) -> bytes:
    name = _json_string if dialect is Dialect.JSON else str
    remark = _json_string if dialect is Dialect.JSON else _plain_string
    lines = [
        "---",
        f"session_id: {name(turn.session_id)}",
        f"seq: {turn.seq}",
        f"timestamp_ms: {turn.timestamp_ms or 0}",
        f"role: {name(turn.role)}",
        f"cost_microdollars: {turn.cost_microdollars}",
    ]
    notes = {"lesson": turn.lesson, "tool_calls_json": turn.tool_calls_json}
    lines += [f"{key}: {remark(value)}" for key, value in notes.items() if value is not None]
    return "\n".join([*lines, "---", "", turn.content.removesuffix("\n"), ""]).encode()


def _split(text: str) -> tuple[dict[str, str], set[str], str]:
    """Return the header's values, the keys of those that were quoted, and what follows the header."""
    header: dict[str, str] = {}
    quoted: set[str] = set()
    start = 0
    while start < len(text):
        end = text.find("\n", start)
        if end < 0:
            end = len(text)
        line = text[start:end]
        start = end + 1
        if line.rstrip() == "---":
            return header, quoted, text[start:]
        key, separator, value = line.partition(": ")
        is_first = separator and key not in header
        if string := _QUOTED_LINE.match(text, end - len(value)):  # It may span lines.
            with suppress(ValueError):
                value = _SURROGATE.sub("\ufffd", _decode_string(string[1]))
                start = string.end()
                if is_first:
                    quoted.add(key)
        if is_first:
            header[key] = value
    raise Damaged("its header is never closed by a `---` line", text.count("\n") + 2)


def _number(value: str | None) -> int | None:
    if value and _NUMBER.fullmatch(value):
        return int(value)
    if value:
        note_unreadable("a whole number", value)
    return None


def _json_string(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _plain_string(value: str) -> str:
    """Quote a value if it needs it. Newlines stay raw, unless the next line would pass for part of the header."""
    if _LOOKS_LIKE_HEADER.search(value):
        return _json_string(value)
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"' if _NEEDS_QUOTES.search(value) else value
