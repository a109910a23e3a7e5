"""The chat files of a store, by id and by file name. Several ids can share a file name, so the two differ."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from apps.lib.decoding import as_utf8
from apps.lib.errors import Conflict, Invalid, Refusal
from apps.lib.writing import Change, current_bytes
from apps.stores.editing.chats import Chat, Message
from apps.stores.editing.checking import checked_name, checked_text
from apps.stores.editing.plans import Plan, T
from apps.stores.formats.arc_llama import layout
from apps.stores.formats.arc_llama.chats import chat_of, document_of, encode_changes, encode_document
from apps.stores.reading.jsonl import Damaged, Object

FILE_MODE = 0o600
MAX_ID_CHARACTERS = 241  # arc-llama saves through a temporary file whose name is 14 characters longer.


class StoredChat(NamedTuple):
    path: str
    data: bytes  # As UTF-8.
    document: Object
    chat: Chat


class ChatFiles:
    """Reads and plans changes to chats. `put` gathers changes, which later calls take into account."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = layout.chats_folder(root)
        self.paths: dict[str, list[str]] = {}
        self._holders: dict[str, dict[str, str | None]] = defaultdict(dict)  # By file name: each path's chat.
        self._originals: dict[str, bytes | None] = {}  # The bytes that the plan rests on.
        self._changes: dict[str, Change] = {}
        for entry in sorted(layout.list_files(root)):
            self._note(entry.path, None if entry.fault else layout.stored_id(root, entry.path))

    def get(self, chat_id: str) -> Chat | None:
        stored = self.load(chat_id)
        return stored.chat if stored else None

    def newest_first(self) -> list[Chat]:
        chats = filter(None, map(self.get, self.paths))
        return sorted(chats, key=lambda chat: (-(chat.updated_at or 0), chat.id))

    def create(self, chat_id: str, title: str, messages: Sequence[Message], folder: str = "") -> Plan[Chat]:
        if chat_id in self.paths:
            raise Conflict(f"There is already a chat with the id {chat_id!r}.")
        now = time.time()
        stamped = tuple(message.stamped(now) for message in messages)
        return self.save(Chat(chat_id, title, now, now, stamped, folder), now)

    def save(self, chat: Chat, now: float | None = None) -> Plan[Chat]:
        """Replace or create a chat. Give it only text that came from `get` or from a person, never masked text."""
        chat = replace(chat, updated_at=now or time.time())
        stored = self.load(chat.id)
        if stored and stored.chat.folder == chat.folder:
            path = stored.path
        else:
            path = self.path_for(chat.id, chat.folder, "native_id")
            self.refuse_clash(chat.id)
        if stored:
            self.put(chat.id, path, encode_changes(stored.data, stored.path, chat))
        else:
            self.put(chat.id, path, encode_document(document_of(chat)))
        return self.plan(chat)

    def delete(self, chat_ids: Iterable[str]) -> Plan[None]:
        for chat_id in chat_ids:
            for path in self.paths.get(chat_id, []):
                self._change(path, None)
        return self.plan(None)

    def load(self, chat_id: str) -> StoredChat | None:
        """Read a chat's file. An interrupted move leaves two copies, of which the later counts."""
        copies = filter(None, map(self._load, self.paths.get(chat_id, ())))
        return max(copies, key=lambda stored: stored.chat.updated_at or 0, default=None)

    def path_for(self, chat_id: str, folder: str, id_field: str) -> str:
        name = checked_name(id_field, layout.safe_name(checked_text(id_field, chat_id, required=True)))
        if len(name) > MAX_ID_CHARACTERS:
            raise Invalid(id_field, f"It is too long for a file name. Use at most {MAX_ID_CHARACTERS} characters.")
        if checked_text("folder", folder):
            folder = checked_name("folder", layout.safe_name(folder))
        return Path(self.folder, folder, f"{name}.json").as_posix()

    def refuse_clash(self, chat_id: str) -> None:
        """Raise Conflict unless the id's file name is free in every folder."""
        for path, holder in self._holders[f"{layout.safe_name(chat_id)}.json"].items():
            if holder != chat_id:
                held = f"the chat {holder!r}" if holder else "something that cannot be read"
                raise Conflict(f"The id {chat_id!r} needs the file name of {path}, which holds {held}.")

    def put(self, chat_id: str, path: str, data: bytes) -> None:
        """Make this the chat's only file. It is written first, so that a crash leaves two copies and never none."""
        self._change(path, data)
        for other in self.paths.pop(chat_id, []):
            if other != path:
                self._change(other, None)
        self._note(path, chat_id)

    def plan(self, result: T) -> Plan[T]:
        return Plan([change for change in self._changes.values() if change.before != change.after], result)

    def _note(self, path: str, chat_id: str | None) -> None:
        self._holders[Path(path).name][path] = chat_id
        if chat_id:
            self.paths.setdefault(chat_id, []).append(path)

    def _change(self, path: str, after: bytes | None) -> None:
        self._changes[path] = Change(path, self._original(path), after, FILE_MODE)

    def _original(self, path: str) -> bytes | None:
        """Read a file only once, so that a plan fails if the agent has saved it since."""
        if path not in self._originals:
            was_listed = path in self._holders[Path(path).name]
            self._originals[path] = current_bytes(self.root, path) if was_listed else None
        return self._originals[path]

    def _load(self, path: str) -> StoredChat | None:
        try:
            data = as_utf8(self._original(path) or b"")
            document = layout.decode_chat(data)
        except (Damaged, Refusal):
            return None
        return StoredChat(path, data, document, chat_of(document, path))
