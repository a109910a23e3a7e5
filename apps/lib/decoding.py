"""The one place that turns a file's bytes into text. A file is UTF-8 unless its byte-order mark says UTF-16."""

import codecs
from collections.abc import Iterable, Iterator

import webencodings  # type: ignore[import-untyped]


def text_of(data: bytes) -> str:
    """Decode a file for showing or searching. Bytes that are not valid become U+FFFD."""
    text: str = webencodings.decode(data, webencodings.UTF8)[0]
    return text


def is_utf16(data: bytes) -> bool:
    """Whether a file that starts with these bytes is UTF-16."""
    _, encoding = webencodings.decode(data[:2], webencodings.UTF8)
    return encoding is not webencodings.UTF8


def as_utf8(data: bytes) -> bytes:
    """Return a file as UTF-8 without a mark, for a parser. Invalid UTF-8 is left for the parser to report."""
    if is_utf16(data):
        return text_of(data).encode()
    return without_mark(data)


def utf16_as_utf8(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Convert a UTF-16 file block by block. Half a character at its end is held back, as it may still be written."""
    decoder = webencodings.IncrementalDecoder(webencodings.UTF8)
    for block in blocks:
        yield decoder.decode(block).encode()


def has_mark(utf8: bytes) -> bool:
    return utf8.startswith(codecs.BOM_UTF8)


def without_mark(utf8: bytes) -> bytes:
    return utf8.removeprefix(codecs.BOM_UTF8)


def editable_text(data: bytes) -> str:
    """Decode a file that will be written back. Raises UnicodeDecodeError unless it is valid UTF-8."""
    return data.decode("utf-8-sig")


def encode_like(text: str, original: bytes) -> bytes:
    """Encode an edited file, keeping the mark if the original had one."""
    return text.encode("utf-8-sig" if has_mark(original) else "utf-8")
