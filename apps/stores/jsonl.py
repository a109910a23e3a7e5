"""JSON and JSON Lines as agents really write them."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from apps.stores.records import Origin, Problem

MAX_RECORD_BYTES = 64 * 1024 * 1024
MAX_NESTING = 200
REST_IMPORTED = "The other lines were imported."

T = TypeVar("T")
Object = dict[str, Any]

_decode_object = msgspec.json.Decoder(Object).decode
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
            return decoder(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeError):
            return decoder(_repair(data))
    except msgspec.ValidationError as error:
        cause = "not a JSON object" if str(error).startswith("Expected `object`") else f"unexpected content ({error})"
        raise Damaged(cause) from None
    except RecursionError:
        raise Damaged(f"nested more than {MAX_NESTING} deep") from None


def _repair(data: bytes | str) -> str:
    try:
        value = json.loads(data if isinstance(data, str) else data.decode(), parse_constant=lambda _: None)
        return _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False, allow_nan=False))
    except UnicodeDecodeError as error:
        raise Damaged("not valid UTF-8", error.object.count(b"\n", 0, error.start) + 1) from None
    except json.JSONDecodeError as error:
        raise Damaged("not valid JSON", error.lineno) from None
    except ValueError:
        raise Damaged("it holds a number that is too large") from None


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
    for line in data.lstrip().split(b"\n", count)[:count]:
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
    for number, (text, size, ended) in enumerate(split_lines(blocks), line):
        if size > MAX_RECORD_BYTES:
            yield Problem(path, number, f"the line is longer than {MAX_RECORD_BYTES >> 20} MB", REST_IMPORTED)
        elif (text := text.removeprefix(codecs.BOM_UTF8)) and not text.isspace():
            try:
                yield Record(decode(text, decoder), Origin(path, number, offset, size))
            except Damaged as damage:
                cause = str(damage) if ended else "the last line is cut short"
                yield Problem(path, number, cause, REST_IMPORTED, cut_short=not ended)
        offset += size + 1


def split_lines(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, int, bool]]:
    """Each line with its size and whether a newline ends it. An overlong line is measured, not held."""
    parts: list[bytes] = []
    size = 0
    for block in blocks:
        *whole, rest = block.split(b"\n")
        for text in whole:
            yield b"".join([*parts, text]) if parts else text, size + len(text), True
            parts, size = [], 0
        size += len(rest)
        if rest and size <= MAX_RECORD_BYTES:
            parts.append(rest)
    if size:
        yield b"".join(parts), size, False
