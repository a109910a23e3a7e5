"""Replaying a chat's log of changes. It says what the model sees next; for review, dropped messages stay, undone."""

from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from apps.stores.reading.jsonl import Object
from apps.stores.reading.resuming import Prefix, Tail
from apps.stores.reading.values import as_list, as_object, as_objects, as_text
from apps.stores.records import Origin


@dataclass(slots=True)
class Message:
    fields: Object
    origin: Origin
    start: Origin | None  # From where a reading would give this message and all after it.
    undone: bool = False


class Earlier(Struct):
    session_id: str = ""
    header: Object = {}  # Reading a line twice leaves it the same.
    ids: set[str] = set()  # Of the messages.
    asked_at: int | None = None
    is_subagent: bool = False
    prefix: Prefix = Prefix()  # Of a chat that is one JSON document.


class Log:
    def __init__(self, tail: Tail[Earlier]) -> None:
        self.session_id, self.header = tail.state.session_id, tail.state.header
        self.messages: dict[str, Message] = {}
        self.listed: list[object] = []  # A document's messages.
        self._tail = tail

    def add_document(self, document: Object, origin: Origin) -> None:
        """A message's `start` has its number for an offset."""
        self.listed = as_list(document.get("messages"))
        self.session_id, self.header = "", {}
        self.add({name: value for name, value in document.items() if name != "messages"}, origin)
        first = self._tail.skip(self._tail.state.prefix, self.listed, None)
        for number, message in enumerate(self.listed[first:], first):
            if isinstance(message, dict):
                self._put(message, replace(origin, pointer=f"/messages/{number}"), replace(origin, offset=number))

    def add(self, line: Object, origin: Origin) -> None:
        if "$rewindTo" in line:
            self._rewind(as_text(line["$rewindTo"]))
        elif "$patch" in line:
            self._patch(as_object(line["$patch"]))
        elif "$set" in line:
            self._set(as_object(line["$set"]), replace(origin, pointer="/$set"))
        elif "sessionId" in line and "type" not in line:
            self._set(line, origin)
        elif as_text(line.get("id")):
            self._put(line, origin, origin)

    def _put(self, fields: Object, origin: Origin, start: Origin | None = None) -> str:
        """The last copy wins, but a copy made for the model's context lacks what the request cost."""
        key = as_text(fields.get("id")) or f"message-{len(self._tail.state.ids) + len(self.messages)}"
        earlier = self._known(key) or Message({}, origin, start)
        given = {name: each for name, each in fields.items() if each is not None}
        self.messages[key] = Message(earlier.fields | given, origin, earlier.start)
        return key

    def _known(self, key: str) -> Message | None:
        self._tail.require(key not in self._tail.state.ids)
        return self.messages.get(key)

    def _set(self, fields: Object, origin: Origin) -> None:
        self.session_id = self.session_id or as_text(fields.get("sessionId"))
        self.header |= {name: value for name, value in fields.items() if name != "messages"}
        if isinstance(fields.get("messages"), list):
            self._tail.require_whole()
            kept = {
                self._put(message, replace(origin, pointer=f"{origin.pointer}/messages/{number}"))
                for number, message in enumerate(fields["messages"])
                if isinstance(message, dict)
            }
            for key, message in self.messages.items():
                message.undone = key not in kept

    def _rewind(self, target: str) -> None:
        self._tail.require(target in self.messages)
        for key, message in reversed(self.messages.items()):
            message.undone = True
            if key == target:
                break

    def _patch(self, patch: Object) -> None:
        for update in [patch, *as_objects(patch.get("updates"))]:
            if message := self._known(as_text(update.get("id"))):
                _update(message.fields, update)
        for key in map(as_text, as_list(patch.get("removeIds"))):
            if message := self._known(key):
                message.undone = True
        if order := dict.fromkeys(key for key in map(as_text, as_list(patch.get("orderIds"))) if self._known(key)):
            following = iter(order)
            keys = [next(following) if key in order else key for key in self.messages]
            self.messages = {key: self.messages[key] for key in keys}
            for message in self.messages.values():
                message.start = None


def _update(fields: Object, update: Object) -> None:
    if "content" in update:
        fields["content"] = update["content"]
    results = {
        as_text(call.get("id")): call["result"] for call in as_objects(update.get("toolCalls")) if "result" in call
    }
    for call in as_objects(fields.get("toolCalls")):
        call["result"] = results.get(as_text(call.get("id")), call.get("result"))
