"""Chats in no format's terms, and what a format provides if its sessions are chats. Times are epoch seconds."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from apps.stores.editing.plans import Plan

UNTITLED = "Untitled chat"


class Message(Struct, frozen=True):
    role: str
    content: str
    timestamp: float | None = None
    status: str = "completed"
    images: tuple[str, ...] = ()
    thinking: str = ""

    def stamped(self, now: float) -> "Message":
        return replace(self, timestamp=now) if self.timestamp is None else self


class Compaction(Struct, frozen=True):
    boundary: int
    summary: str


class Chat(Struct, frozen=True):
    id: str
    title: str = UNTITLED
    created_at: float | None = None
    updated_at: float | None = None
    messages: tuple[Message, ...] = ()
    folder: str = ""
    compaction: Compaction | None = None


class Export(NamedTuple):
    file_name: str
    data: bytes
    chat_count: int


class ImportLine(NamedTuple):
    """What became of one entry of an import."""

    outcome: Literal["imported", "replaced", "skipped", "error"]
    chat_id: str = ""
    title: str = ""
    detail: str = ""


class ImportSummary(Struct, frozen=True):
    lines: list[ImportLine]  # One for each entry, in order.

    def count(self, *outcomes: str) -> int:
        return sum(line.outcome in outcomes for line in self.lines)

    @property
    def imported(self) -> int:
        return self.count("imported", "replaced")

    @property
    def skipped(self) -> int:
        return self.count("skipped")

    @property
    def errors(self) -> int:
        return self.count("error")

    @property
    def error_details(self) -> list[str]:
        return [line.detail for line in self.lines if line.outcome == "error"]


class ChatStore(Protocol):
    """One store's chats, not masked. A plan rests on the bytes that this object has read, so make one for each plan."""

    @property
    def paths(self) -> Mapping[str, Sequence[str]]: ...  # The files of each chat, damaged ones included.
    def get(self, chat_id: str) -> Chat | None: ...
    def newest_first(self) -> list[Chat]: ...
    def create(self, chat_id: str, title: str, messages: Sequence[Message], folder: str) -> Plan[Chat]: ...
    def save(self, chat: Chat) -> Plan[Chat]: ...
    def delete(self, chat_ids: Iterable[str]) -> Plan[None]: ...


@dataclass(frozen=True, slots=True)
class Chats:
    open: Callable[[Path], ChatStore]
    export: Callable[[Path, bool, Container[str]], Export]  # Takes whether to keep secrets, and the ids to leave out.
    entries_in_export: Callable[[bytes], list[Any]]

    import_entries: Callable[[Path, Sequence[Any], bool, Callable[[Chat], None]], Plan[ImportSummary]]
    """Takes whether to overwrite, and a check that may refuse each chat. A bad entry does not stop the rest."""
