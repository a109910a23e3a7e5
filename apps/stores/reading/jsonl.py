"""JSON and JSON Lines as agents really write them."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from apps.lib.text import MAX_NESTING
from apps.stores.records import Origin, Problem

MAX_RECORD_BYTES = 64 * 1024 * 1024
REST_IMPORTED = "The other lines were imported."
TOO_DEEP = f"nested more than {MAX_NESTING} deep"
SEVERAL_VALUES = "not valid JSON: more follows its first value, as when line ends are missing or are CR alone"

T = TypeVar("T")
Object = dict[str, Any]

_decode_object = msgspec.json.Decoder(Object).decode
_ALL_BUT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Damaged(ValueError):
    """Bytes that are not the JSON expected. The message is a problem's cause."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


class Record(NamedTuple, Generic[T]):
    value: T
    origin: Origin


def decode(data: bytes | str, decoder: Callable[[bytes | str], T]) -> T:
    """Decode with msgspec, forgiving the lone surrogates and NaN that it rejects and agents write."""
    try:
        try:
            value = decoder(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeError):
            value = decoder(_repair(data))
    except msgspec.ValidationError as error:
        cause = "not a JSON object" if str(error).startswith("Expected `object`") else f"unexpected content ({error})"
        raise Damaged(cause) from None
    except RecursionError:
        raise Damaged(TOO_DEEP) from None
    if len(data) > 2 * MAX_NESTING and _is_too_deep(data.encode(errors="replace") if isinstance(data, str) else data):
        raise Damaged(TOO_DEEP)
    return value


def _is_too_deep(data: bytes) -> bool:
    """Of valid JSON. It looks at the bytes, because a decoder may leave parts of them for later."""
    if len(data) - len(data.replace(b"{", b"").replace(b"[", b"")) <= MAX_NESTING:  # Twice as quick as `count`.
        return False
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_AS_SQUARE, _ALL_BUT_MARKS)
    brackets = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    depth = 0
    while brackets and depth < MAX_NESTING:
        brackets, depth = brackets.replace(b"[]", b""), depth + 1
    return bool(brackets)


def _repair(data: bytes | str) -> str:
    try:
        value = json.loads(data if isinstance(data, str) else data.decode(), parse_constant=lambda _: None)
        return _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False, allow_nan=False))
    except UnicodeDecodeError as error:
        raise Damaged("not valid UTF-8", error.object.count(b"\n", 0, error.start) + 1) from None
    except json.JSONDecodeError as error:
        raise Damaged(_cause(error), error.lineno) from None
    except ValueError:
        raise Damaged("it holds a number that is too large") from None


def _cause(error: json.JSONDecodeError) -> str:
    if error.doc[error.pos : error.pos + 1] == "\0":
        return "not valid JSON: it holds NUL bytes, as after a crash or in UTF-16 without a byte-order mark"
    are_objects = error.msg == "Extra data" and error.doc[error.pos] == "{"
    return SEVERAL_VALUES if are_objects else "not valid JSON"


def decode_object(data: bytes | str) -> Object:
    return decode(data, _decode_object)


def value_or_text(text: str) -> Any:
    """The JSON value in a string such as a call's arguments, or the string itself if it holds none."""
    try:
        return decode(text, msgspec.json.decode)
    except Damaged:
        return text


def first_objects(data: bytes, count: int = 20) -> Iterator[Object]:
    """The readable objects among the first lines of a file that was peeked into."""
    lines = split_lines(io.BytesIO(data.lstrip() if b"\n" in data else data.replace(b"\r", b"\n")))
    for line, _, _, _ in islice(_records(lines), count):
        try:
            yield decode_object(line)
        except Damaged:
            continue


def read_objects(
    blocks: Iterable[bytes], path: str, offset: int = 0, line: int = 1
) -> Iterator[Record[Object] | Problem]:
    return read_records(blocks, path, _decode_object, offset, line)


def read_records(
    blocks: Iterable[bytes], path: str, decoder: Callable[[bytes | str], T], offset: int = 0, line: int = 1
) -> Iterator[Record[T] | Problem]:
    """Yield each line as a record or a problem. `offset` and `line` say where the blocks start."""
    for text, size, ended, lines in _records(split_lines(blocks)):
        if size > MAX_RECORD_BYTES:
            yield Problem(path, line, f"the line is longer than {MAX_RECORD_BYTES >> 20} MB", REST_IMPORTED)
        elif text and not text.isspace():
            try:
                yield Record(decode(text, decoder), Origin(path, line, offset, size))
            except Damaged as damage:
                cut_short = not ended and str(damage) != SEVERAL_VALUES
                cause = "the last line is cut short" if cut_short else str(damage)
                yield Problem(path, line, cause, REST_IMPORTED, cut_short)
        offset, line = offset + size + 1, line + lines


def _records(lines: Iterable[tuple[bytes, int, bool]]) -> Iterator[tuple[bytes, int, bool, int]]:
    """Like `split_lines`, with a count of lines: a record that a formatter has indented spans several."""
    parts: list[bytes] = []
    total = count = 0
    for text, size, ended in lines:
        text = text.removeprefix(codecs.BOM_UTF8)
        if count:
            closes = text.rstrip() in (b"}", b"]")
            continues = closes or text[:1] in (b" ", b"\t", b"\r", b"")
            if continues:
                total, count = total + size + 1, count + 1
                parts += [text] if total <= MAX_RECORD_BYTES else []
                if ended and not closes:
                    continue
            yield b"\n".join(parts), total, ended or not continues, count
            parts, count = [], 0
            if continues:
                continue
        if size < 8 and ended and text.rstrip() in (b"{", b"["):
            parts, total, count = [text], size, 1
        else:
            yield text, size, ended, 1
    if count:
        yield b"\n".join(parts), total, False, count


def split_lines(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, int, bool]]:
    """Each line with its size and whether a newline ends it. An overlong line is measured, not held."""
    parts: list[bytes] = []
    size = 0
    for block in blocks:
        start = 0
        # Quicker than `split`. Each line is copied once, since the gaps that a second copy leaves go unused.
        while (end := block.find(b"\n", start)) >= 0:
            text, start = block[start:end], end + 1
            yield b"".join([*parts, text]) if parts else text, size + len(text), True
            parts, size = [], 0
        if (size := size + len(block) - start) > MAX_RECORD_BYTES:
            del parts[1:]
        elif start < len(block):
            parts.append(block[start:])
    if size:
        yield b"".join(parts), size, False
