"""The bytes of a turn file, in both dialects. The header looks like YAML, and a YAML parser would misread it."""

import json
import re
from enum import StrEnum

from msgspec import Struct

from apps.stores.reading.files import as_utf8
from apps.stores.reading.jsonl import Damaged
from apps.stores.reading.unreadable import note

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
    """Raises Damaged if the header is missing or never closed."""
    text = as_utf8(data).decode(errors="replace")
    if not (opening := _OPENING.match(text)):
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
    name, remark = (_json_string, _json_string) if dialect is Dialect.JSON else (str, _plain_string)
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
    """The header's values, the keys of those that were quoted, and what follows the header."""
    header: dict[str, str] = {}
    quoted: set[str] = set()
    start = 0
    while start < len(text):
        end = newline if (newline := text.find("\n", start)) >= 0 else len(text)
        if (line := text[start:end]).rstrip() == "---":
            return header, quoted, text[end + 1 :]
        key, found, value = line.partition(": ")
        string = _string_at(text, end - len(value)) if value.startswith('"') else None
        value, start = string or (value, end + 1)
        if found and key not in header:
            header[key] = value
            if string:
                quoted.add(key)
    raise Damaged("its header is never closed by a `---` line", text.count("\n") + 2)


def _string_at(text: str, start: int) -> tuple[str, int] | None:
    """The quoted value that starts here and may span lines, with the start of the line after it."""
    if not (match := _QUOTED_LINE.match(text, start)):
        return None
    try:
        return _SURROGATE.sub("\ufffd", _decode_string(match[1])), match.end()
    except ValueError:
        return None


def _number(value: str | None) -> int | None:
    if value and _NUMBER.fullmatch(value):
        return int(value)
    if value:
        note("a whole number", value)
    return None


def _json_string(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _plain_string(value: str) -> str:
    """Newlines stay raw, unless tinycortex would take the next line for a key or for the header's end."""
    if _LOOKS_LIKE_HEADER.search(value):
        return _json_string(value)
    return '"{}"'.format(value.replace("\\", "\\\\").replace('"', '\\"')) if _NEEDS_QUOTES.search(value) else value
