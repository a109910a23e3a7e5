"""The changes that reach all the chats of a store: importing and wiping."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from apps.chats.models import CHAT_FORMATS
from apps.chats.reading import open_store
from apps.core.times import from_ms
from apps.lib.errors import Invalid
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.editing.chats import UNTITLED, Chat, ImportSummary
from apps.stores.editing.plans import Plan
from apps.stores.reading.values import as_time
from apps.sync.retiring import reinstate, retire
from apps.writeback.native_ids import check_not_purged, check_not_too_old, hidden_ids, purged_ids
from apps.writeback.operation import Operation, for_good


class Wiped(NamedTuple):
    total: int
    shown: list[Chat]  # Newest first. Only these stay readable in Tracedesk.
    purged: int
    expired: int
    damaged: int


def import_chats(source: Source, entries: Sequence[Any], *, overwrite: bool) -> Operation[ImportSummary]:
    """Import an export's entries. One that Tracedesk would not show, being purged or past retention, is an error."""
    accepted: dict[str, Chat] = {}
    purged = purged_ids(source)

    def check(chat: Chat) -> None:
        check_not_purged(chat.id, purged)
        times = [chat.created_at, chat.updated_at, *(message.timestamp for message in chat.messages)]
        check_not_too_old(source, max(filter(None, times), default=0) * 1000)
        accepted[chat.id] = chat

    def plan() -> Plan[ImportSummary]:
        return CHAT_FORMATS[source.kind].import_entries(source.root, entries, overwrite, check)

    def make_way(summary: ImportSummary) -> None:
        deleted = set(source.sessions.filter(archived=True).values_list("native_id", flat=True))
        for line in summary.lines:
            if line.outcome == "imported" and line.chat_id in deleted:
                _make_way(source, accepted[line.chat_id])

    return Operation(source, "chat.import", source.name, plan, before_write=make_way)


def wipe(source: Source, confirm: str) -> Operation[Wiped]:
    def plan() -> Plan[Wiped]:
        if confirm != source.name:
            raise Invalid("confirm", f"Type the name of the source, {source.name}, to confirm.")
        store = open_store(source)
        total = len(store.paths)
        hidden = hidden_ids(source).intersection(store.paths)
        purged = purged_ids(source).intersection(store.paths)
        purged_paths = {path for chat_id in purged for path in store.paths[chat_id]}
        shown = [chat for chat in store.newest_first() if chat.id not in hidden]
        deletions = store.delete(store.paths).changes
        changes = [for_good(change) if change.path in purged_paths else change for change in deletions]
        wiped = Wiped(total, shown, len(purged), len(hidden - purged), damaged=total - len(hidden) - len(shown))
        return Plan(changes, wiped)

    return Operation(source, "chat.wipe", source.name, plan)


def _make_way(source: Source, chat: Chat) -> None:
    """Free a deleted id for a new session, unless the chat comes back from a backup and is the session that it was."""
    for session in source.sessions.filter(native_id=chat.id).order_by("-pk"):
        if _is_same_chat(session, chat):
            if session.replaced:
                reinstate(session)
            return
    retire(source, chat.id)


def _is_same_chat(session: Session, chat: Chat) -> bool:
    created_at = from_ms(as_time(chat.created_at, 1000))
    if created_at or session.recorded_start:
        return created_at == session.recorded_start
    return (session.native_title or UNTITLED) == chat.title
