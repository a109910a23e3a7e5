"""The chat files of a store, by id and by file name. Several ids can share a file name, so the two differ."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from apps.lib.errors import Conflict, Invalid, Refusal
from apps.lib.writing import Change, current_bytes
from apps.stores.editing.plans import Plan, T, checked_name, checked_text
from apps.stores.formats.arc_llama import layout
from apps.stores.formats.arc_llama.chats import Chat, chat_of
from apps.stores.reading.files import as_utf8
from apps.stores.reading.jsonl import Damaged, Object

FILE_MODE = 0o600
MAX_ID_CHARACTERS = 241  # arc-llama saves through a temporary file whose name is 14 characters longer.


class Stored(NamedTuple):
    path: str
    data: bytes  # As UTF-8.
    document: Object
    chat: Chat


class Shelf:
    """Reads see the disk. `put` and `remove` gather changes, which later calls of theirs take into account."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = layout.chats_folder(root)
        self.paths: dict[str, list[str]] = defaultdict(list)
        self._holders: dict[str, dict[str, str | None]] = defaultdict(dict)  # By file name: each path's chat.
        self._seen: dict[str, bytes | None] = {}  # The bytes that the plan rests on.
        self._changes: dict[str, Change] = {}
        for entry in sorted(layout.list_files(root)):
            self._note(entry.path, None if entry.fault else layout.stored_id(root, entry.path))

    def load(self, chat_id: str) -> Stored | None:
        """An interrupted move leaves two copies, of which the later counts."""
        copies = filter(None, map(self._load, self.paths.get(chat_id, ())))
        return max(copies, key=lambda stored: stored.chat.updated_at or 0, default=None)

    def load_all(self) -> Iterator[Stored]:
        return filter(None, map(self.load, self.paths))

    def path_for(self, chat_id: str, folder: str) -> str:
        name = checked_name("id", layout.safe_name(checked_text("id", chat_id, required=True)))
        if len(name) > MAX_ID_CHARACTERS:
            raise Invalid("id", f"It is too long for a file name. Use at most {MAX_ID_CHARACTERS} characters.")
        subfolder = checked_text("folder", folder) and checked_name("folder", layout.safe_name(folder))
        return "/".join(filter(None, (self.folder, subfolder, f"{name}.json")))

    def refuse_clash(self, chat_id: str) -> None:
        """A file name must be free in every folder."""
        for path, holder in self._holders[f"{layout.safe_name(chat_id)}.json"].items():
            if holder != chat_id:
                held = f"the chat {holder!r}" if holder else "something that cannot be read"
                raise Conflict(f"The id {chat_id!r} needs the file name of {path}, which holds {held}.")

    def put(self, chat_id: str, path: str, data: bytes) -> None:
        """Make this the chat's only file. It is written first, so that a crash leaves two copies and never none."""
        others = [other for other in self.paths.pop(chat_id, []) if other != path]
        self._change(path, data)
        for other in others:
            self._change(other, None)
        self._note(path, chat_id)

    def remove(self, chat_id: str) -> bool:
        paths = self.paths.pop(chat_id, [])
        for path in paths:
            self._change(path, None)
        return bool(paths)

    def plan(self, result: T) -> Plan[T]:
        changes = [change for change in self._changes.values() if change.before != change.after]
        removed = [Path(change.path).relative_to(self.folder) for change in changes if change.after is None]
        emptied = {(self.folder / parent).as_posix() for path in removed for parent in path.parents[:-1]}
        return Plan(changes, result, tuple(sorted(emptied)))

    def _note(self, path: str, chat_id: str | None) -> None:
        self._holders[path.rpartition("/")[2]][path] = chat_id
        if chat_id:
            self.paths[chat_id].append(path)

    def _change(self, path: str, after: bytes | None) -> None:
        if path not in self._seen:
            listed = path in self._holders[path.rpartition("/")[2]]
            self._seen[path] = current_bytes(self.root, path) if listed else None
        self._changes[path] = Change(path, self._seen[path], after, FILE_MODE)

    def _load(self, path: str) -> Stored | None:
        try:
            data = current_bytes(self.root, path) or b""
            document = layout.decode_chat(as_utf8(data))
        except (Damaged, Refusal):
            return None
        self._seen[path] = data
        return Stored(path, as_utf8(data), document, chat_of(document, path))
