"""The changes that reach all the chats of a store: importing and wiping."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from apps.core.times import from_ms
from apps.lib.errors import Conflict, Invalid
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.editing.plans import Plan
from apps.stores.formats.arc_llama import exchange, operations
from apps.stores.formats.arc_llama.chats import Summary, chat_of
from apps.stores.formats.arc_llama.shelf import Shelf
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_time
from apps.sync.retiring import reinstate, retire
from apps.writeback.expiry import check_not_too_old
from apps.writeback.native_ids import hidden_ids, purged_ids, why_purged
from apps.writeback.operation import Operation, for_good


class Wiped(NamedTuple):
    shown: list[Summary]  # Newest first. Only these stay readable in Tracedesk.
    purged: int
    expired: int
    damaged: int

    @property
    def total(self) -> int:
        return len(self.shown) + self.purged + self.expired + self.damaged


def import_chats(source: Source, entries: Sequence[Any], *, overwrite: bool) -> Operation[exchange.ImportSummary]:
    """A chat that Tracedesk would not show, because it was purged or is past retention, is an error."""
    written: dict[str, Object] = {}
    purged = purged_ids(source)

    def check(document: Object) -> None:
        if document["id"] in purged:
            raise Conflict(why_purged(document["id"]))
        check_not_too_old(source, _last_active_ms(document))
        written[document["id"]] = document

    def plan() -> Plan[exchange.ImportSummary]:
        return exchange.import_chats(source.root, entries, overwrite=overwrite, check=check)

    def make_way(summary: exchange.ImportSummary) -> None:
        deleted = set(source.sessions.filter(archived=True).values_list("native_id", flat=True))
        for line in summary.lines:
            if line.outcome == "imported" and line.chat_id in deleted:
                _make_way(source, written[line.chat_id])

    return Operation(source, "chat.import", source.name, plan, first=make_way)


def wipe(source: Source, confirm: str) -> Operation[Wiped]:
    def plan() -> Plan[Wiped]:
        if confirm != source.name:
            raise Invalid("confirm", f"Type the name of the source, {source.name}, to confirm.")
        shelf = Shelf(source.root)
        ids = set(shelf.paths)
        hidden = ids & hidden_ids(source)
        purged = ids & purged_ids(source)
        purged_paths = {path for chat_id in purged for path in shelf.paths[chat_id]}
        shown = [chat for chat in operations.list_chats(source.root) if chat.id not in hidden]
        planned = operations.wipe(source.root)
        changes = [change for change in planned.changes if change.path not in purged_paths]
        changes += for_good(change for change in planned.changes if change.path in purged_paths)
        wiped = Wiped(shown, len(purged), len(hidden - purged), planned.result - len(hidden) - len(shown))
        return Plan(changes, wiped, planned.emptied)

    return Operation(source, "chat.wipe", source.name, plan)


def _last_active_ms(document: Object) -> float | None:
    chat = chat_of(document, "")
    times = [chat.created_at, chat.updated_at, *(message.timestamp for message in chat.messages)]
    return max((seconds * 1000 for seconds in times if seconds), default=None)


def _make_way(source: Source, document: Object) -> None:
    """A chat that comes back from a backup is the session that it was. Any other with a deleted id is a new one."""
    for session in source.sessions.filter(native_id=document["id"]).order_by("-pk"):
        if _is_same_chat(session, document):
            if session.replaced:
                reinstate(session)
            return
    retire(source, document["id"])


def _is_same_chat(session: Session, document: Object) -> bool:
    created_at = from_ms(as_time(document.get("created_at"), 1000))
    if created_at or session.recorded_start:
        return created_at == session.recorded_start
    return session.native_title == document.get("title")
