"""Chats as their files hold them now. Whoever shows one must mask it."""

from contextlib import suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.chats.models import CHAT_FORMATS
from apps.lib.errors import Forbidden, NotFound
from apps.sources.access import is_manager
from apps.sources.models import Source
from apps.stores.editing.chats import Chat, ChatStore, Export, Message
from apps.stores.editing.unmasking import masked
from apps.writeback.native_ids import hidden_ids
from apps.writeback.operation import keyed_digest

TITLE_INDEX = -1


def open_store(source: Source) -> ChatStore:
    return CHAT_FORMATS[source.kind].open(source.root)


def stored_chat(store: ChatStore, native_id: str) -> Chat:
    if chat := store.get(native_id):
        return chat
    raise NotFound("This chat's file is gone, or cannot be read.")


def listed_chats(source: Source) -> list[Chat]:
    """Read the chats that were neither purged nor expired, newest first."""
    hidden = hidden_ids(source)
    return [chat for chat in open_store(source).newest_first() if chat.id not in hidden]


def matching_indices(chat: Chat, query: str) -> list[int]:
    """Find the title and messages that hold the text. Secrets are masked first, so that none can be guessed at."""
    texts = [chat.title, *(message.content for message in chat.messages)]
    return [index for index, text in enumerate(texts, TITLE_INDEX) if query.lower() in masked(text).lower()]


def revision_of(chat: Chat) -> str:
    return keyed_digest(chat)


def moment_of(seconds: float | None) -> datetime | None:
    """Convert a time, to the millisecond as the API writes times."""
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


def export(source: Source, user: User, *, exact: bool) -> Export:
    """Make a store's export file. An exact one holds the secrets and purged chats too."""
    if exact and not is_manager(source, user):
        raise Forbidden("Only the source's owner or an admin can export chats with their secrets.")
    exported = CHAT_FORMATS[source.kind].export(source.root, exact, () if exact else hidden_ids(source))
    if exact:
        audit(user, "chat.export_exact", source, source.pk, chats=exported.chat_count)
    return exported
