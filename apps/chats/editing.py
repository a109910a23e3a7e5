"""The changes that can be made to chats. Each starts from the chat's file, and never from its masked import."""

import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from apps.chats.reading import revision_of, shown_message, stored_chat
from apps.lib.errors import Conflict
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.editing.plans import Plan
from apps.stores.editing.unmasking import unmasked
from apps.stores.formats.arc_llama import operations
from apps.stores.formats.arc_llama.chats import Chat, Compaction, Message
from apps.writeback.native_ids import check_new_id
from apps.writeback.operation import Operation

FIELDS = {"id": "native_id"}


def create(
    source: Source, native_id: str | None, title: str, messages: Sequence[Message], folder: str
) -> Operation[Chat]:
    chat_id = str(uuid.uuid4()) if native_id is None else native_id

    def plan() -> Plan[Chat]:
        check_new_id(source, chat_id)
        return operations.create(source.root, chat_id, title, messages, folder)

    return Operation(source, "chat.create", chat_id, plan, FIELDS, starts_session=True)


def change(session: Session, **given: str) -> Operation[Chat]:
    """Set the title, the folder or both."""
    action = "chat.save" if len(given) != 1 else "chat.rename" if "title" in given else "chat.move"

    def edit(chat: Chat) -> Chat:
        return replace(chat, **unmasked(given, {name: getattr(chat, name) for name in given}))

    return _edit(session, action, edit)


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
    def plan() -> Plan[Chat]:
        return operations.add_message(session.source.root, session.native_id, message)

    return Operation(session.source, "chat.add_message", session.native_id, plan)


def delete(session: Session) -> Operation[bool]:
    source = session.source
    return Operation(
        source, "chat.delete", session.native_id, lambda: operations.delete(source.root, session.native_id)
    )


def _edit(session: Session, action: str, edit: Callable[[Chat], Chat]) -> Operation[Chat]:
    root = session.source.root

    def plan() -> Plan[Chat]:
        edited = edit(chat := stored_chat(session))
        return Plan([], chat) if edited == chat else operations.save(root, edited)

    return Operation(session.source, action, session.native_id, plan, FIELDS)


def _matched(given: Sequence[Message], stored: Sequence[Message]) -> tuple[Message, ...]:
    """A message that comes back as it was shown is the stored one, with its secrets and its exact time."""
    originals: dict[Message, deque[Message]] = defaultdict(deque)
    for message in stored:
        originals[shown_message(message)].append(message)
    return tuple(originals[message].popleft() if originals[message] else message for message in given)


def _plain(chat: Chat) -> Any:
    """With lists for its tuples."""
    document = msgspec.to_builtins(chat)
    return document | {"messages": [each | {"images": list(each["images"])} for each in document["messages"]]}
