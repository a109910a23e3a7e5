"""The changes that can be made to chats. Each starts from the chat's file, and never from its masked import."""

import time
import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from apps.chats.reading import open_store, revision_of, shown_message, stored_chat
from apps.lib.errors import Conflict
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.editing.chats import Chat, Compaction, Message
from apps.stores.editing.plans import Plan
from apps.stores.editing.unmasking import unmasked
from apps.writeback.operation import Operation

ACTIONS: dict[tuple[str, ...], str] = {("title",): "chat.rename", ("folder",): "chat.move"}


def create(
    source: Source, native_id: str | None, title: str, messages: Sequence[Message], folder: str
) -> Operation[Chat]:
    chat_id = str(uuid.uuid4()) if native_id is None else native_id

    def plan() -> Plan[Chat]:
        return open_store(source).create(chat_id, title, messages, folder)

    return Operation(source, "chat.create", chat_id, plan, starts_session=True)


def change(session: Session, **given: str) -> Operation[Chat]:
    """Set the title, the folder or both."""

    def edit(chat: Chat) -> Chat:
        return replace(chat, **unmasked(given, {name: getattr(chat, name) for name in given}))

    return _edit(session, ACTIONS.get(tuple(given), "chat.save"), edit)


def save(
    session: Session, revision: str, title: str, folder: str, messages: Sequence[Message], compaction: Compaction | None
) -> Operation[Chat]:
    def edit(chat: Chat) -> Chat:
        if revision != revision_of(chat):
            raise Conflict("The chat has changed since that revision. Read it again.")
        kept = _matched(messages, chat.messages)
        edited = replace(chat, title=title, folder=folder, compaction=compaction, messages=kept)
        return msgspec.convert(unmasked(_plain(edited), _plain(chat)), Chat)

    return _edit(session, "chat.save", edit)


def add_message(session: Session, message: Message) -> Operation[Chat]:
    def edit(chat: Chat) -> Chat:
        return replace(chat, messages=(*chat.messages, message.stamped(time.time())))

    return _edit(session, "chat.add_message", edit)


def delete(session: Session) -> Operation[None]:
    def plan() -> Plan[None]:
        return open_store(session.source).delete([session.native_id])

    return Operation(session.source, "chat.delete", session.native_id, plan)


def _edit(session: Session, action: str, edit: Callable[[Chat], Chat]) -> Operation[Chat]:
    def plan() -> Plan[Chat]:
        store = open_store(session.source)
        chat = stored_chat(store, session.native_id)
        edited = edit(chat)
        return Plan([], chat) if edited == chat else store.save(edited)

    return Operation(session.source, action, session.native_id, plan)


def _matched(given: Sequence[Message], stored: Sequence[Message]) -> tuple[Message, ...]:
    """Swap each message that came back as it was shown for the stored one, with its secrets and its exact time."""
    originals: dict[Message, deque[Message]] = defaultdict(deque)
    for message in stored:
        originals[shown_message(message)].append(message)
    return tuple(originals[message].popleft() if originals[message] else message for message in given)


def _plain(chat: Chat) -> Any:
    """Convert a chat to dicts and lists."""
    document = msgspec.to_builtins(chat)
    return document | {"messages": [each | {"images": list(each["images"])} for each in document["messages"]]}
