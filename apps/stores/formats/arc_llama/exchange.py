"""Exporting all chats as one file, and importing such a file."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from apps.lib.errors import Conflict, Invalid
from apps.stores.editing.plans import Plan, checked_json
from apps.stores.editing.unmasking import masked, unmasked
from apps.stores.formats.arc_llama.chats import check_document, document_of, encode_document, mended
from apps.stores.formats.arc_llama.operations import newest_first
from apps.stores.formats.arc_llama.shelf import Shelf, Stored
from apps.stores.reading.files import as_utf8
from apps.stores.reading.jsonl import Damaged, Object, decode

Check = Callable[[Object], None]
"""Sees each chat as it would be written, and may refuse it."""


class ImportLine(NamedTuple):
    outcome: Literal["imported", "replaced", "skipped", "error"]
    chat_id: str = ""
    title: str = ""
    detail: str = ""


class ImportSummary(msgspec.Struct):
    imported: int = 0
    skipped: int = 0
    errors: int = 0
    error_details: list[str] = []
    lines: list[ImportLine] = []  # One for each entry, in order.

    def add_error(self, detail: str) -> None:
        self.errors += 1
        self.error_details.append(detail)
        self.lines.append(ImportLine("error", detail=detail))


def export_all(root: Path) -> list[Object]:
    """Whole chats, newest first, with their unknown keys and with defaults for the keys that they lack."""
    return [_exported(stored) for stored in newest_first(root)]


def without_secrets(chat: Object) -> Object:
    """The id stays, so that an import still finds the chat."""
    return {**masked(chat), "id": chat["id"]}


def export_file(chats: Sequence[Object], *, exact: bool = False, now: float | None = None) -> tuple[str, bytes]:
    """The name and bytes of a file that arc-llama's import screen accepts. An exact one's name warns of its secrets."""
    now = now or time.time()
    suffix = "-exact-with-secrets" if exact else ""
    name = f"arc-llama-chats-{datetime.fromtimestamp(now, UTC):%Y-%m-%d}{suffix}.json"
    return name, checked_json("chats", {"version": 1, "exported_at": now, "chats": chats}, indent=2)


def chats_in_file(data: bytes) -> list[Any]:
    """The entries of an export file or of a bare array."""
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
    *,
    overwrite: bool = False,
    check: Check = lambda document: None,
    now: float | None = None,
) -> Plan[ImportSummary]:
    """A bad entry is counted and described, and the rest are imported."""
    shelf, summary = Shelf(root), ImportSummary()
    for entry in entries:
        if not isinstance(entry, dict):
            summary.add_error("skipped non-dict entry")
        elif entry.get("id") in (None, ""):
            summary.add_error("skipped chat with missing id")
        else:
            try:
                _import(shelf, entry, summary, overwrite, check, now or time.time())
            except (Invalid, Conflict) as refusal:
                label = str(entry["id"]).encode(errors="replace").decode()
                summary.add_error(f"{label}: could not import chat ({refusal.with_field})")
    return shelf.plan(summary)


def _exported(stored: Stored) -> Object:
    return {**document_of(stored.chat), **mended(stored.document, stored.path)}


def _import(shelf: Shelf, entry: Object, summary: ImportSummary, overwrite: bool, check: Check, now: float) -> None:
    check_document(entry)
    chat_id = entry["id"]
    path, exists = shelf.path_for(chat_id, entry.get("folder", "")), chat_id in shelf.paths
    if exists and not overwrite:
        summary.skipped += 1
        summary.lines.append(ImportLine("skipped", chat_id, entry.get("title", "")))
        return
    if stored := shelf.load(chat_id):
        entry = unmasked(entry, _exported(stored))
        path = shelf.path_for(chat_id, entry.get("folder", ""))
    shelf.refuse_clash(chat_id)
    if exists:
        entry = {**entry, "updated_at": now}
    check(entry)
    shelf.put(chat_id, path, encode_document(entry))
    summary.imported += 1
    summary.lines.append(ImportLine("replaced" if exists else "imported", chat_id, entry.get("title", "")))
