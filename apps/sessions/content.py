"""The text of a step as it is stored: cleaned, masked and packed. No Django, since import workers use it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from apps.lib.packing import pack, unpack
from apps.lib.secrets.calls import mask_call
from apps.stores.records import Edit


class Content(msgspec.Struct, array_like=True, omit_defaults=True):
    """Stored by position: add fields only at the end, with a default."""

    text: str = ""
    arguments: Any = None
    edits: list[Edit] = []
    facts: dict[str, Any] = {}
    subagent: str = ""
    images: int = 0

    def packed(self) -> bytes:
        return pack(msgspec.json.encode(self))

    @classmethod
    def unpacked(cls, data: bytes | memoryview) -> "Content":
        return _decode_content(unpack(data))


class RawSpan(NamedTuple):
    """Where in the archive one of a step's records is."""

    file_id: int
    line: int | None
    offset: int
    length: int | None
    pointer: str


_decode_content = msgspec.json.Decoder(Content).decode
decode_spans = msgspec.msgpack.Decoder(list[RawSpan]).decode
encode_spans = msgspec.msgpack.Encoder().encode


def unpacked_output(data: bytes | memoryview | None) -> str | None:
    return None if data is None else unpack(data).decode()


def masked_step(name: str, content: Content, output: str | None) -> tuple[Content, str | None]:
    """Clean and mask a step's content and output, each in view of the other."""
    edits = [{"path": edit.path, "text": edit.diff} for edit in content.edits]
    arguments, output, rest = mask_call(name, content.arguments, output, [content.text, edits, content.facts])
    text, edits, facts = rest
    masked_edits = [Edit(edit["path"], edit["text"]) for edit in edits]
    return Content(text, arguments, masked_edits, facts, content.subagent, content.images), output


def searchable_text(content: Content, output: str | None) -> str:
    """What the index holds for a step. Removal needs the very same text, so changing this means a rebuild."""
    parts = [content.text]
    _add_leaves((content.arguments, output, content.facts or None), parts)
    return "\n".join(filter(None, parts))


def _add_leaves(values: Iterable[Any], parts: list[str]) -> None:
    for value in values:
        if isinstance(value, str):
            parts.append(value)
        elif isinstance(value, dict):
            _add_leaves(value.values(), parts)
        elif isinstance(value, list):
            _add_leaves(value, parts)
        elif value is not None and not isinstance(value, bool):
            parts.append(str(value))
