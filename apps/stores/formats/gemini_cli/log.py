"""Replaying a chat's log of changes. It says what the model sees next; for review, dropped messages stay, undone."""

from dataclasses import dataclass
from enum import Enum, auto

from msgspec.structs import replace

from apps.stores.reading.jsonl import Object, objects_at
from apps.stores.reading.values import as_list, as_object, as_objects, as_text
from apps.stores.records import Origin

OPERATIONS = ("$set", "$patch", "$rewindTo")


class Role(Enum):
    SPOKEN = auto()
    SUMMARY = auto()
    CARRIED = auto()  # Written again after a summary, or made up to answer it.


@dataclass(slots=True)
class Message:
    fields: Object
    origin: Origin
    added: int  # The number of the change that first held it.
    dropped: int | None = None  # Of the change that took it out of the history, unless that was a rewind.
    undone: bool = False
    role: Role = Role.SPOKEN


class Log:
    def __init__(self) -> None:
        self.session_id = ""
        self.header: Object = {}
        self.messages: dict[str, Message] = {}
        self._changes = 0

    def add(self, line: Object, origin: Origin) -> None:
        if "$set" not in line or "messages" in as_object(line["$set"]):
            self._changes += 1
        if "$rewindTo" in line:
            self._rewind(as_text(line["$rewindTo"]))
        elif "$patch" in line:
            self._patch(as_object(line["$patch"]))
        elif "$set" in line:
            self.set(as_object(line["$set"]), replace(origin, pointer="/$set"))
        elif "sessionId" in line and "type" not in line:
            self.set(line, origin)
        elif as_text(line.get("id")):
            self._put(line, origin)

    def set(self, fields: Object, origin: Origin) -> None:
        """Take in a header, or a whole chat. A list of messages replaces those that came before."""
        self.session_id = self.session_id or as_text(fields.get("sessionId"))
        self.header |= {name: value for name, value in fields.items() if name != "messages"}
        if isinstance(fields.get("messages"), list):
            for earlier in self.messages.values():
                self._drop(earlier)
            for message, place in objects_at(fields, "messages", origin):
                self._put(message, place)

    def _put(self, fields: Object, origin: Origin) -> None:
        """Add a message, or lay it over its earlier copy: one made for the model's context lacks the tokens."""
        key = as_text(fields.get("id")) or f"message-{len(self.messages)}"
        earlier = self.messages.get(key) or Message({}, origin, self._changes)
        given = {name: value for name, value in fields.items() if value is not None}
        self.messages[key] = Message(earlier.fields | given, origin, earlier.added)

    def _drop(self, message: Message) -> None:
        if not message.undone:
            message.undone = True
            message.dropped = self._changes

    def _rewind(self, target: str) -> None:
        for key, message in reversed(self.messages.items()):
            message.undone = True
            if key == target:
                break

    def _patch(self, patch: Object) -> None:
        for update in [patch, *as_objects(patch.get("updates"))]:
            if message := self.messages.get(as_text(update.get("id"))):
                _update(message.fields, update)
        for key in self._known(patch.get("removeIds")):
            self._drop(self.messages[key])
        if order := self._known(patch.get("orderIds")):
            # The messages that it names swap places among themselves.
            following = iter(order)
            keys = [next(following) if key in order else key for key in self.messages]
            self.messages = {key: self.messages[key] for key in keys}

    def _known(self, ids: object) -> dict[str, None]:
        return dict.fromkeys(key for key in map(as_text, as_list(ids)) if key in self.messages)


def _update(fields: Object, update: Object) -> None:
    if "content" in update:
        fields["content"] = update["content"]
    calls = as_objects(update.get("toolCalls"))
    results = {as_text(call.get("id")): call["result"] for call in calls if "result" in call}
    for call in as_objects(fields.get("toolCalls")):
        call["result"] = results.get(as_text(call.get("id")), call.get("result"))
