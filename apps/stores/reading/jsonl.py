"""JSON and JSON Lines as agents really write them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from apps.lib.decoding import without_mark
from apps.lib.text import MAX_NESTING
from apps.stores.records import Origin, Problem

MAX_RECORD_BYTES = 64 * 1024 * 1024
REST_IMPORTED = "The other lines were imported."
TOO_DEEP = f"nested more than {MAX_NESTING} deep"
SEVERAL_VALUES = "not valid JSON: more follows its first value"

T = TypeVar("T")
Object = dict[str, Any]
Decoder = Callable[[bytes | str], T]

OBJECT = msgspec.json.Decoder(Object).decode  # The decoder for formats whose lines have no struct of their own.
_ALL_BUT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_JOINT = re.compile(rb"\}(?:\s|\xef\xbb\xbf)*+\{(?!\\)")
_NEXT_OBJECT = re.compile(r"(?:[ \t\r\n]|\xef\xbb\xbf)*+(?=\{)")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Damaged(ValueError):
    """Bytes that are not the JSON expected. The message is a problem's cause."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


class Record(NamedTuple, Generic[T]):
    value: T
    origin: Origin


def decode(data: bytes | str, decoder: Decoder[T]) -> T:
    """Decode with msgspec, forgiving the lone surrogates and NaN that it rejects and agents write."""
    try:
        try:
            value = decoder(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeError):
            value = decoder(_repair(data))
    except msgspec.ValidationError as error:
        if str(error).startswith("Expected `object`"):
            raise Damaged("not a JSON object") from None
        raise Damaged(f"unexpected content ({error})") from None
    except RecursionError:
        raise Damaged(TOO_DEEP) from None
    if len(data) > 2 * MAX_NESTING and _is_too_deep(data):
        raise Damaged(TOO_DEEP)
    return value


def _is_too_deep(data: bytes | str) -> bool:
    """Whether valid JSON is nested too deep. It looks at the bytes, since a decoder may leave parts for later."""
    if isinstance(data, str):
        data = data.encode(errors="replace")
    if len(data) - len(data.replace(b"{", b"").replace(b"[", b"")) <= MAX_NESTING:  # Twice as quick as `count`.
        return False
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_AS_SQUARE, _ALL_BUT_MARKS)
    brackets = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    for _ in range(MAX_NESTING):
        brackets = brackets.replace(b"[]", b"")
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
    return decode(data, OBJECT)


def objects_at(document: Object, member: str, origin: Origin) -> Iterator[Record[Object]]:
    """Yield the objects in one of a document's lists, each with its own origin."""
    items = document.get(member)
    for number, item in enumerate(items if isinstance(items, list) else ()):
        if isinstance(item, dict):
            yield Record(item, msgspec.structs.replace(origin, pointer=f"{origin.pointer}/{member}/{number}"))


def value_or_text(value: Any) -> Any:
    """Parse a string that holds JSON, as a call's arguments often do. Anything else is returned as it is."""
    if not isinstance(value, str):
        return value
    try:
        return decode(value, msgspec.json.decode)
    except Damaged:
        return value


def first_objects(data: bytes, count: int = 20) -> Iterator[Object]:
    """Yield the readable objects among the first lines of a file that was peeked into."""
    data = data.lstrip() if b"\n" in data else data.replace(b"\r", b"\n")
    for record in islice(read_objects([data], ""), count):
        if isinstance(record, Record):
            yield record.value


def readable_records(
    blocks: Iterable[bytes], path: str, problems: list[Problem], decoder: Decoder[T], offset: int = 0, line: int = 1
) -> Iterator[Record[T]]:
    """Yield the records that can be read, and add the others to `problems`."""
    for record in read_records(blocks, path, decoder, offset, line):
        if isinstance(record, Problem):
            problems.append(record)
        else:
            yield record


def read_objects(blocks: Iterable[bytes], path: str) -> Iterator[Record[Object] | Problem]:
    return read_records(blocks, path, OBJECT)


def read_records(
    blocks: Iterable[bytes], path: str, decoder: Decoder[T], offset: int = 0, line: int = 1
) -> Iterator[Record[T] | Problem]:
    """Yield each line as a record or a problem. `offset` and `line` say where the blocks start."""
    for text, size, ended, line_count in _join_indented(split_lines(blocks)):
        if size > MAX_RECORD_BYTES:
            yield Problem(path, line, f"the line is longer than {MAX_RECORD_BYTES >> 20} MB", REST_IMPORTED)
        elif text and not text.isspace():
            origin = Origin(path, line, offset, size)
            try:
                yield Record(decode(text, decoder), origin)
            except Damaged as damage:
                if len(spans := _joined_spans(text)) > 1:
                    yield from _joined_records(text, spans, origin, decoder, ended=ended)
                else:
                    yield _problem(origin, damage, ended=ended)
        offset += size + 1
        line += line_count


def any_line(data: bytes | str) -> None:
    """A decoder that takes every line for a record, damaged or not, and has only joined ones split."""
    if isinstance(data, bytes) and len(_joined_spans(data)) > 1:
        raise Damaged(SEVERAL_VALUES)


def _problem(origin: Origin, damage: Damaged, *, ended: bool) -> Problem:
    if ended:
        return Problem(origin.path, origin.line, str(damage), REST_IMPORTED)
    return Problem(origin.path, origin.line, "the last line is cut short", REST_IMPORTED, cut_short=True)


def _joined_spans(text: bytes) -> list[tuple[int, int]]:
    """Find the objects in a line that holds several, as when a newline was lost. The last one may be damaged."""
    if not _JOINT.search(text):
        return []
    characters = text.decode("latin-1")  # One for each byte, so that positions are offsets.
    spans = []
    end = 0
    while gap := _NEXT_OBJECT.match(characters, end):
        try:
            _, end = json.JSONDecoder().raw_decode(characters, gap.end())
        except (ValueError, RecursionError):
            end = len(text)
        spans.append((gap.end(), end))
    if spans and text[end:].strip():
        spans.append((end, len(text)))
    return spans


def _joined_records(
    text: bytes, spans: list[tuple[int, int]], whole: Origin, decoder: Decoder[T], *, ended: bool
) -> Iterator[Record[T] | Problem]:
    offset = whole.offset + (whole.length or 0) - len(text)  # After any byte-order mark.
    for start, end in spans:
        origin = Origin(whole.path, whole.line, offset + start, end - start)
        try:
            yield Record(decode(text[start:end], decoder), origin)
        except Damaged as damage:
            yield _problem(origin, damage, ended=ended or end < len(text))


def _join_indented(lines: Iterable[tuple[bytes, int, bool]]) -> Iterator[tuple[bytes, int, bool, int]]:
    """Join the lines of each record that a formatter has indented, and add to every record its number of lines."""
    parts: list[bytes] = []
    total = count = 0
    for text, size, ended in lines:
        text = without_mark(text)  # Files that were joined have one in the middle.
        if count:
            closes = text.rstrip() in (b"}", b"]")
            if closes or text[:1] in (b" ", b"\t", b"\r", b""):
                total += size + 1
                count += 1
                if total <= MAX_RECORD_BYTES:
                    parts.append(text)
                if closes:
                    yield b"\n".join(parts), total, ended, count
                    count = 0
                continue
            yield b"\n".join(parts), total, True, count
            count = 0
        if size < 8 and ended and text.rstrip() in (b"{", b"["):
            parts = [text]
            total = size
            count = 1
        else:
            yield text, size, ended, 1
    if count:
        yield b"\n".join(parts), total, False, count


def split_lines(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, int, bool]]:
    """Yield each line with its size and whether a newline ends it. An overlong line is measured, not held."""
    parts: list[bytes] = []
    size = 0
    for block in blocks:
        start = 0
        # Quicker than `split`. Each line is copied once, since the gaps that a second copy leaves go unused.
        while (end := block.find(b"\n", start)) >= 0:
            parts.append(block[start:end])
            yield b"".join(parts), size + end - start, True
            parts = []
            size = 0
            start = end + 1
        size += len(block) - start
        if size > MAX_RECORD_BYTES:
            del parts[1:]
        elif start < len(block):
            parts.append(block[start:])
    if size:
        yield b"".join(parts), size, False
