"""Replaying a chat's log of changes. It says what the model sees next; for review, dropped messages stay, undone."""

from dataclasses import dataclass

from msgspec.structs import replace

from apps.stores.jsonl import Object
from apps.stores.records import Origin
from apps.stores.values import as_list, as_object, as_objects, as_text


@dataclass(slots=True)
class Message:
    fields: Object
    origin: Origin
    undone: bool = False


class Log:
    def __init__(self) -> None:
        self.session_id = ""
        self.header: Object = {}
        self.messages: dict[str, Message] = {}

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
            self._put(line, origin)

    def _put(self, fields: Object, origin: Origin) -> str:
        """The last copy wins, but a copy made for the model's context lacks what the request cost."""
        key = as_text(fields.get("id")) or f"message-{len(self.messages)}"
        earlier = self.messages[key].fields if key in self.messages else {}
        self.messages[key] = Message(
            earlier | {name: each for name, each in fields.items() if each is not None}, origin
        )
        return key

    def _set(self, fields: Object, origin: Origin) -> None:
        self.session_id = self.session_id or as_text(fields.get("sessionId"))
        self.header |= {name: value for name, value in fields.items() if name != "messages"}
        if isinstance(fields.get("messages"), list):
            kept = {
                self._put(message, replace(origin, pointer=f"{origin.pointer}/messages/{number}"))
                for number, message in enumerate(fields["messages"])
                if isinstance(message, dict)
            }
            for key, message in self.messages.items():
                message.undone = key not in kept

    def _rewind(self, target: str) -> None:
        for key, message in reversed(self.messages.items()):
            message.undone = True
            if key == target:
                break

    def _patch(self, patch: Object) -> None:
        for update in [patch, *as_objects(patch.get("updates"))]:
            if message := self.messages.get(as_text(update.get("id"))):
                _update(message.fields, update)
        for key in map(as_text, as_list(patch.get("removeIds"))):
            if key in self.messages:
                self.messages[key].undone = True
        if order := dict.fromkeys(key for key in map(as_text, as_list(patch.get("orderIds"))) if key in self.messages):
            following = iter(order)
            keys = [next(following) if key in order else key for key in self.messages]
            self.messages = {key: self.messages[key] for key in keys}


def _update(fields: Object, update: Object) -> None:
    if "content" in update:
        fields["content"] = update["content"]
    results = {
        as_text(call.get("id")): call["result"] for call in as_objects(update.get("toolCalls")) if "result" in call
    }
    for call in as_objects(fields.get("toolCalls")):
        call["result"] = results.get(as_text(call.get("id")), call.get("result"))
