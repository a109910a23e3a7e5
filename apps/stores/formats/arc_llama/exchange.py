"""Exporting all chats as one file, and importing such a file."""

import time
from collections.abc import Callable, Container, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from apps.lib.decoding import as_utf8
from apps.lib.errors import Conflict, Invalid
from apps.stores.editing.chats import Chat, Export, ImportLine, ImportSummary
from apps.stores.editing.checking import checked_json
from apps.stores.editing.plans import Plan
from apps.stores.editing.unmasking import masked, unmasked
from apps.stores.formats.arc_llama.chat_files import ChatFiles, StoredChat
from apps.stores.formats.arc_llama.chats import chat_of, check_document, document_of, encode_document, mended
from apps.stores.reading.jsonl import Damaged, Object, decode


def export(root: Path, exact: bool, without: Container[str], now: float | None = None) -> Export:
    """Make the file that arc-llama's import screen accepts. An exact one has secrets, and its name warns of that."""
    files = ChatFiles(root)
    ids = [chat.id for chat in files.newest_first() if chat.id not in without]
    chats = [_exported(stored) for stored in map(files.load, ids) if stored]
    if not exact:
        # The id stays, so that an import still finds the chat.
        chats = [masked(chat) | {"id": chat["id"]} for chat in chats]
    now = now or time.time()
    suffix = "-exact-with-secrets" if exact else ""
    name = f"arc-llama-chats-{datetime.fromtimestamp(now, UTC):%Y-%m-%d}{suffix}.json"
    return Export(name, checked_json("chats", {"version": 1, "exported_at": now, "chats": chats}, indent=2), len(chats))


def chats_in_file(data: bytes) -> list[Any]:
    """Read the entries of an export file or of a bare array."""
    try:
        value = decode(as_utf8(data), msgspec.json.decode)
    except Damaged as damage:
        place = f" at line {damage.line}" if damage.line else ""
        raise Invalid("file", f"It cannot be read{place}: {damage}.") from None
    chats = value.get("chats") if isinstance(value, dict) else value
    if not isinstance(chats, list):
        raise Invalid("file", "It must hold a list of chats, alone or under the key `chats`.")
    return chats


def import_chats(
    root: Path,
    entries: Sequence[Any],
    overwrite: bool = False,
    check: Callable[[Chat], None] = lambda chat: None,
    now: float | None = None,
) -> Plan[ImportSummary]:
    files = ChatFiles(root)
    lines = []
    for entry in entries:
        try:
            lines.append(_import(files, entry, overwrite, check, now or time.time()))
        except (Invalid, Conflict) as refusal:
            label = str(entry["id"]).encode(errors="replace").decode()
            lines.append(ImportLine("error", detail=f"{label}: could not import chat ({refusal.with_field})"))
    return files.plan(ImportSummary(lines))


def _exported(stored: StoredChat) -> Object:
    """Give a whole chat, with its unknown keys and with defaults for the keys that it lacks."""
    return document_of(stored.chat) | mended(stored.document, stored.path)


def _import(files: ChatFiles, entry: Any, overwrite: bool, check: Callable[[Chat], None], now: float) -> ImportLine:
    if not isinstance(entry, dict):
        return ImportLine("error", detail="skipped non-dict entry")
    if entry.get("id") in (None, ""):
        return ImportLine("error", detail="skipped chat with missing id")
    check_document(entry)
    chat_id = entry["id"]
    path = files.path_for(chat_id, entry.get("folder", ""), "id")
    exists = chat_id in files.paths
    if exists and not overwrite:
        return ImportLine("skipped", chat_id, entry.get("title", ""))
    stored = files.load(chat_id)
    if stored:
        entry = unmasked(entry, _exported(stored))
        path = files.path_for(chat_id, entry.get("folder", ""), "id")
    files.refuse_clash(chat_id)
    if exists:
        entry = entry | {"updated_at": now}
    check(chat_of(entry, path))
    files.put(chat_id, path, encode_document(entry))
    return ImportLine("replaced" if exists else "imported", chat_id, entry.get("title", ""))
