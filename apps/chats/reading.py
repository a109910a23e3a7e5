"""Chats as their files hold them now, with secrets masked."""

from contextlib import suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.lib.errors import Forbidden, NotFound
from apps.sessions.models import Session
from apps.sources.access import is_manager
from apps.sources.models import Source
from apps.stores.editing.unmasking import masked
from apps.stores.formats.arc_llama import exchange, operations
from apps.stores.formats.arc_llama.chats import Chat, Message, Summary
from apps.writeback.native_ids import hidden_ids
from apps.writeback.operation import keyed_digest


def stored_chat(session: Session) -> Chat:
    """Not masked."""
    if chat := operations.get(session.source.root, session.native_id):
        return chat
    raise NotFound("This chat's file is gone, or cannot be read.")


def summaries(source: Source, folder: str | None = None) -> list[Summary]:
    hidden = hidden_ids(source)
    return [chat for chat in operations.list_chats(source.root, folder) if chat.id not in hidden]


def matches(source: Source, text: str, limit: int, folder: str | None) -> list[tuple[Summary, list[int]]]:
    hidden = hidden_ids(source)
    found = operations.search(source.root, text, limit + len(hidden), folder)
    return [(chat, indices[:limit]) for chat, indices in found if chat.id not in hidden][:limit]


def revision_of(chat: Chat) -> str:
    return keyed_digest(chat)


def moment_of(seconds: float | None) -> datetime | None:
    """To the millisecond, as the API writes times."""
    with suppress(OverflowError, ValueError, OSError):
        if seconds is not None:
            moment = datetime.fromtimestamp(seconds, UTC)
            return moment.replace(microsecond=moment.microsecond // 1000 * 1000)
    return None


def shown_message(message: Message) -> Message:
    moment = moment_of(message.timestamp)
    texts = {name: masked(getattr(message, name)) for name in ("role", "content", "thinking")}
    images = tuple(masked(message.images))
    return replace(message, **texts, images=images, timestamp=moment.timestamp() if moment else None)


def export(source: Source, user: User, *, exact: bool) -> tuple[str, bytes]:
    """The name and bytes of an export file. An exact one holds the secrets and purged chats too."""
    if exact and not is_manager(source, user):
        raise Forbidden("Only the source's owner or an admin can export chats with their secrets.")
    chats = exchange.export_all(source.root)
    if exact:
        audit(user, "chat.export_exact", source, source.pk, chats=len(chats))
        return exchange.export_file(chats, exact=True)
    hidden = hidden_ids(source)
    return exchange.export_file([exchange.without_secrets(chat) for chat in chats if chat["id"] not in hidden])
