"""Where arc-llama keeps its chats, and which chat a file holds."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from posixpath import basename

from apps.stores.reading.files import read_document
from apps.stores.reading.jsonl import Damaged, Object, decode_object
from apps.stores.reading.listing import Entry, above, first_files, peek, peek_object, walk
from apps.stores.reading.values import as_count, as_text, dig

CHATS = "chats"
STATE_FOLDER = "arc-llama"
BARE_STORE = ".arc_llama_chats"  # Holds the chats directly. Used when `state_dir` is set to nothing.
BESIDE_CHATS = frozenset({"api-keys.json", "checkpoints", "work-sessions"})
CHAT_KEYS = frozenset({"id", "title", "created_at", "updated_at", "messages"})
HEAD_BYTES = 16 * 1024

_LEADING_ID = re.compile(rb'\s*\{\s*"id"\s*:\s*"(?:[^"\\]|\\.)+"')


def default_places(home: Path, environ: Mapping[str, str]) -> list[Path]:
    states = (environ.get("XDG_STATE_HOME") or home / ".local" / "state", environ.get("LOCALAPPDATA"))
    places = [Path(state) / STATE_FOLDER for state in states if state]
    try:
        config = tomllib.loads(peek(home / ".config" / STATE_FOLDER / "config.toml").decode())
    except ValueError:
        return places
    configured = as_text(dig(config, "paths", "state_dir"))
    return [home / configured.removeprefix("~/"), *places] if configured else places


def find_root(folder: Path) -> Path | None:
    if parent := above(folder, BARE_STORE):
        return parent / BARE_STORE
    for root in (above(folder, CHATS), folder):
        if root and _is_state_folder(root):
            return root
    # Chats that someone copied out of their store.
    if not _holds_chats(folder, depth=0):
        return None
    return folder.parent if _holds_chats(folder.parent, depth=0) else folder


def chats_folder(root: Path) -> str:
    """Name the folder of chats; empty where the root holds the chats directly."""
    is_bare = root.name == BARE_STORE or (not os.path.isdir(root / CHATS) and _holds_chats(root, depth=1))
    return "" if is_bare else CHATS


def list_files(root: Path) -> Iterator[Entry]:
    return walk(root, chats_folder(root), _is_wanted)


def lists(path: str) -> bool:
    return path.startswith(f"{CHATS}/") and _is_wanted(path)


def unit_of(root: Path, path: str) -> str | None:
    """Name a file's chat, with a prefix because a chat may have any id, that of the shared unit included."""
    stored = stored_id(root, path)
    return f"chat:{stored}" if stored else None


def stored_id(root: Path, path: str) -> str | None:
    """Read a chat's id; None if the file is no chat, or too damaged to say which."""
    leading = _LEADING_ID.match(peek(root / path, HEAD_BYTES))
    try:
        data = leading[0] + b"}" if leading else read_document(root / path)
        return chat_id(decode_chat(data), path)
    except (Damaged, OSError):
        return None


def safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "_", name)


def chat_id(document: Object, path: str) -> str:
    stored = document.get("id")
    if type(stored) is int:
        return str(stored)
    return as_text(stored) or basename(path).removesuffix(".json")


def decode_chat(data: bytes) -> Object:
    """Decode a chat, any of whose keys may be missing. Raises Damaged if the bytes are something else."""
    if not data.strip():
        raise Damaged("the file is empty")
    document = decode_object(data)
    if CHAT_KEYS.isdisjoint(document):
        raise Damaged("it has none of a chat's keys")
    if not isinstance(document.get("messages", []), list):
        raise Damaged("`messages` is not a list")
    return document


def _is_wanted(path: str) -> bool:
    return path.endswith(".json") and path != "api-keys.json"


def _is_state_folder(root: Path) -> bool:
    if not os.path.isdir(root / CHATS):
        return False
    if root.name == STATE_FOLDER or _holds_chats(root / CHATS, depth=3):
        return True
    # Other programs have a folder of this name too, so an empty one must stand alone.
    strangers = {name for name in os.listdir(root) if not name.startswith(".")} - BESIDE_CHATS - {CHATS}
    is_empty = next(walk(root, CHATS, lambda path: "/." not in path, depth=3), None) is None
    return is_empty and not strangers and ".gemini" not in root.parts


def _holds_chats(folder: Path, depth: int) -> bool:
    return any(map(_is_chat, first_files(folder, _is_wanted, depth)))


def _is_chat(path: Path) -> bool:
    head = peek(path, HEAD_BYTES)
    if b'"messages"' not in head or (b'"created_at"' not in head and b'"timestamp"' not in head):
        return False
    chat = peek_object(path) or {}
    has_keys = {"id", "title"} <= chat.keys() and isinstance(chat.get("messages"), list)
    return has_keys and as_count(chat.get("created_at")) is not None
