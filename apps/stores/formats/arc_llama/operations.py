"""The operations of arc-llama's chat store. Writes return a plan, and `now` is in epoch seconds."""

import time
from collections import Counter
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from apps.lib.errors import Conflict, Invalid, NotFound
from apps.stores.editing.plans import Plan
from apps.stores.editing.unmasking import masked
from apps.stores.formats.arc_llama import layout
from apps.stores.formats.arc_llama.chats import (
    UNTITLED,
    Chat,
    Message,
    Summary,
    document_of,
    encode_changes,
    encode_document,
)
from apps.stores.formats.arc_llama.shelf import Shelf, Stored

NEW_STORE_FOLDERS = (layout.CHATS,)
TITLE_MATCHED = -1


class Match(NamedTuple):
    chat: Summary
    matching_message_indices: list[int]


class Folder(NamedTuple):
    name: str  # Empty for the root.
    chats: int


def get(root: Path, chat_id: str) -> Chat | None:
    stored = Shelf(root).load(chat_id)
    return stored.chat if stored else None


def list_chats(root: Path, folder: str | None = None) -> list[Summary]:
    """Newest first. No folder means all of them, and an empty one means the root."""
    return [stored.chat.summary() for stored in newest_first(root, folder)]


def list_folders(root: Path, without: Container[str] = ()) -> list[Folder]:
    counts = Counter(stored.chat.folder for stored in Shelf(root).load_all() if stored.chat.id not in without)
    return [Folder(*folder) for folder in sorted(counts.items())]


def search(root: Path, query: str, limit: int = 20, folder: str | None = None) -> list[Match]:
    """The limit caps the chats, and also each chat's indices. Secrets are masked first, so none can be guessed at."""
    if limit < 1:
        raise Invalid("limit", "It must be at least 1.")
    needle, matches = query.lower(), []
    for stored in newest_first(root, folder):
        texts = [stored.chat.title, *(message.content for message in stored.chat.messages)]
        if indices := [index for index, text in enumerate(texts, TITLE_MATCHED) if needle in masked(text).lower()]:
            matches.append(Match(stored.chat.summary(), indices[:limit]))
            if len(matches) == limit:
                break
    return matches


def newest_first(root: Path, folder: str | None = None) -> list[Stored]:
    chats = (stored for stored in Shelf(root).load_all() if folder in (None, stored.chat.folder))
    return sorted(chats, key=lambda stored: (-(stored.chat.updated_at or 0), stored.chat.id))


def create(
    root: Path,
    chat_id: str,
    title: str = UNTITLED,
    messages: Sequence[Message] = (),
    folder: str = "",
    *,
    now: float | None = None,
) -> Plan[Chat]:
    shelf, now = Shelf(root), now or time.time()
    if chat_id in shelf.paths:
        raise Conflict(f"There is already a chat with the id {chat_id!r}.")
    stamped = tuple(_stamped(message, now) for message in messages)
    return _save(shelf, None, Chat(chat_id, title, now, now, stamped, folder), now)


def save(root: Path, chat: Chat, *, now: float | None = None) -> Plan[Chat]:
    """Replace the chat, or create it. Give it only text that came from `get` or from a person, never masked text."""
    shelf = Shelf(root)
    return _save(shelf, shelf.load(chat.id), chat, now)


def rename(root: Path, chat_id: str, title: str, *, now: float | None = None) -> Plan[Chat]:
    shelf, stored = _existing(root, chat_id)
    return _save(shelf, stored, replace(stored.chat, title=title), now)


def add_message(root: Path, chat_id: str, message: Message, *, now: float | None = None) -> Plan[Chat]:
    (shelf, stored), now = _existing(root, chat_id), now or time.time()
    return _save(shelf, stored, replace(stored.chat, messages=(*stored.chat.messages, _stamped(message, now))), now)


def move(root: Path, chat_id: str, folder: str, *, now: float | None = None) -> Plan[Chat]:
    shelf, stored = _existing(root, chat_id)
    return _save(shelf, stored, replace(stored.chat, folder=folder), now)


def delete(root: Path, chat_id: str) -> Plan[bool]:
    shelf = Shelf(root)
    return shelf.plan(shelf.remove(chat_id))


def wipe(root: Path) -> Plan[int]:
    """Delete every chat, and say how many. Other files stay."""
    shelf = Shelf(root)
    return shelf.plan(sum(map(shelf.remove, list(shelf.paths))))


def _existing(root: Path, chat_id: str) -> tuple[Shelf, Stored]:
    shelf = Shelf(root)
    if not (stored := shelf.load(chat_id)):
        raise NotFound(f"The store has no readable chat with the id {chat_id!r}.")
    return shelf, stored


def _stamped(message: Message, now: float) -> Message:
    return replace(message, timestamp=now) if message.timestamp is None else message


def _save(shelf: Shelf, stored: Stored | None, chat: Chat, now: float | None) -> Plan[Chat]:
    chat = replace(chat, updated_at=now or time.time())
    if stored and stored.chat.folder == chat.folder:
        path = stored.path
    else:
        path = shelf.path_for(chat.id, chat.folder)
        shelf.refuse_clash(chat.id)
    data = encode_changes(stored.data, stored.path, chat) if stored else encode_document(document_of(chat))
    shelf.put(chat.id, path, data)
    return shelf.plan(chat)
