"""A chat file as a session."""

import re
from typing import Any

import msgspec

from apps.stores.format import Unit
from apps.stores.formats.arc_llama import layout
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, Object
from apps.stores.reading.resuming import Mark, Prefix, Tail
from apps.stores.reading.unreadable import reporting_unreadable
from apps.stores.reading.values import as_count, as_list, as_object, as_text, as_time, image_from_url
from apps.stores.records import NOT_READ, Kind, Origin, Problem, Reading, Session, Status, Step

REREAD_MESSAGES = 2  # The last reply may be stopped or written again.

_TOOL_LINE = re.compile(r"([\w.:/-]{1,200}):(?:\r?\n|\Z)")
_ATTACHMENT_LINE = re.compile(r"^\[Attachment: ([^\n]{1,300})\]\r?\n", re.MULTILINE)
_ENDINGS = {"stopped": "The reply was stopped.", "interrupted": "The reply was interrupted."}


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    tail, copies, problems = Tail(unit, files, Prefix()), {}, []
    for path in unit.paths:
        try:
            copies[path] = layout.decode_chat(files.read(path))
        except Damaged as damage:
            problems.append(Problem(path, damage.line, str(damage), NOT_READ))
    tail.require(tail.resumed and list(copies) == [tail.resumed.path] and unit.changed <= copies.keys())
    if not copies:
        return Reading(problems=problems)
    # A move that was interrupted leaves the chat in two folders.
    path = max(copies, key=lambda path: as_time(copies[path].get("updated_at"), 1000) or 0)
    chat = _Chat(path, problems, tail)
    session = chat.session(copies[path])
    return tail.reading(session, problems, chat.mark, chat.prefix)


class _Chat:
    """Keys come from content alone, because the web client stamps every message anew when it saves."""

    def __init__(self, path: str, problems: list[Problem], tail: Tail[Prefix]) -> None:
        self.path = path
        self.problems = problems
        self.steps: list[Step] = []
        self.mark: Mark | None = None
        self.prefix = Prefix()
        self._tail, self._keys = tail, tail.keys
        self._pointer = ""
        self._at: int | None = None

    def session(self, chat: Object) -> Session:
        messages = as_list(chat.get("messages"))
        boundary = self._boundary(chat.get("compaction"), len(messages))
        context = (chat.get("compaction"), boundary)
        start = self._tail.skip(self._tail.state, messages, context)
        for index, message in enumerate(messages[start:], start):
            if index == len(messages) - REREAD_MESSAGES and not self.problems:
                self.mark = self._tail.mark(Origin(self.path), self.steps)
                self.prefix = Prefix.of(messages, index, context)
            self._pointer = f"/messages/{index}"
            if isinstance(message, dict):
                self._add_message(message, index + 1)
            else:
                self._report(f"message {index + 1} is not a JSON object", "The other messages were imported.")
            if index + 1 == boundary:
                self._pointer, self._at = "/compaction", None
                self._add(Kind.COMPACTION, chat["compaction"]["summary"], facts={"Messages summarised": boundary})
        return Session(
            native_id=layout.chat_id(chat, self.path),
            path=self.path,
            title=as_text(chat.get("title")) or None,
            folder=as_text(chat.get("folder")),
            started_at=as_time(chat.get("created_at"), 1000),
            ended_at=as_time(chat.get("updated_at"), 1000),
            steps=self.steps,
        )

    def _report(self, cause: str, consequence: str) -> None:
        self.problems.append(Problem(self.path, None, cause, consequence))

    def _boundary(self, compaction: Any, messages: int) -> int | None:
        if compaction is None:
            return None
        boundary = as_count(as_object(compaction).get("boundary"))
        if boundary and boundary <= messages and as_text(compaction.get("summary")).strip():
            return boundary
        self._report("`compaction` needs a summary and a boundary among the messages", "The messages were imported.")
        return None

    def _add(self, kind: Kind, text: str = "", *identity: str, **fields: Any) -> Step:
        origins = [Origin(self.path, pointer=self._pointer)]
        step = Step(self._keys.of(kind, text, *identity), kind, text, at=self._at, origins=origins, **fields)
        self.steps.append(step)
        return step

    def _add_message(self, message: Object, number: int) -> None:
        self._at = as_time(message.get("timestamp"), 1000)
        role, content, status = as_text(message.get("role")), message.get("content"), as_text(message.get("status"))
        role = role.strip().lower()
        if not isinstance(content, str | None):
            self._report(f"the content of message {number} is not text", "It is shown as JSON.")
            content = msgspec.json.encode(content).decode()
        text, urls = content or "", [as_text(url) for url in as_list(message.get("images"))]
        if (thinking := as_text(message.get("thinking"))).strip():
            self._add(Kind.THINKING, thinking)
        if role == "user":
            self._add_prompt(text, urls)
        elif role == "tool":
            _attach(self._add_call(text), urls)
        elif role != "assistant":
            _attach(self._add(Kind.CONTEXT, text, role, *urls, name=role.capitalize()), urls)
        elif text or urls or not (thinking.strip() or status in _ENDINGS):
            _attach(self._add(Kind.REPLY, text, *urls), urls)
        if status in _ENDINGS:
            self._add(Kind.NOTICE, _ENDINGS[status], text, name=status.capitalize(), status=Status.INTERRUPTED)

    def _add_prompt(self, content: str, urls: list[str]) -> None:
        typed, *attached = _ATTACHMENT_LINE.split(content)
        if not typed.strip():
            typed, attached = content, []
        _attach(self._add(Kind.PROMPT, typed.rstrip() if attached else typed, *attached, *urls), urls)
        for name, text in zip(attached[::2], attached[1::2], strict=True):
            self._add(Kind.CONTEXT, text, name, name=f"Attachment: {name}")

    def _add_call(self, content: str) -> Step:
        named = _TOOL_LINE.match(content)
        name, output = (named[1], content[named.end() :]) if named else ("", content)
        facts = {"Hint": "The output starts with “Error”"} if output.startswith("Error") else {}
        return self._add(Kind.CALL, "", content, name=name, output=output, status=Status.UNKNOWN, facts=facts)


def _attach(step: Step, urls: list[str]) -> None:
    for number, url in enumerate(urls, 1):
        if image := image_from_url(url):
            step.images.append(image)
        else:
            step.facts[f"Image {number}, not shown"] = url.partition(",")[0] if url.startswith("data:") else url
