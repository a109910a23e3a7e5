"""Reading a chat file as a session."""

import re
from typing import Any

from apps.stores.format import Unit
from apps.stores.formats.arc_llama import layout
from apps.stores.reading.files import Files
from apps.stores.reading.images import image_from_url
from apps.stores.reading.jsonl import Damaged, Object
from apps.stores.reading.keys import Keys
from apps.stores.reading.values import as_count, as_list, as_text, as_time, dig, text_or_json
from apps.stores.records import NOT_READ, Kind, Origin, Problem, Reading, Session, Status, Step

_TOOL_LINE = re.compile(r"([\w.:/-]{1,200}):(?:\r?\n|\Z)")
_ATTACHMENT_LINE = re.compile(r"^\[Attachment: ([^\n]{1,300})\]\r?\n", re.MULTILINE)
_ENDINGS = {"stopped": "The reply was stopped.", "interrupted": "The reply was interrupted."}


def read(unit: Unit, files: Files) -> Reading:
    copies = {}
    problems = []
    for path in unit.paths:
        try:
            copies[path] = layout.decode_chat(files.read(path))
        except Damaged as damage:
            problems.append(Problem(path, damage.line, str(damage), NOT_READ))
    if not copies:
        return Reading(problems=problems)
    # A move that was interrupted leaves the chat in two folders.
    path = max(copies, key=lambda path: as_time(copies[path].get("updated_at"), 1000) or 0)
    return Reading([_Chat(path, problems).session(copies[path])], problems)


class _Chat:
    """Makes a chat's steps. Keys come from content alone, as the web client stamps every message anew at each save."""

    def __init__(self, path: str, problems: list[Problem]) -> None:
        self.path = path
        self.problems = problems
        self.steps: list[Step] = []
        self._keys = Keys()
        self._pointer = ""
        self._at: int | None = None

    def session(self, chat: Object) -> Session:
        messages = as_list(chat.get("messages"))
        boundary = self._boundary(chat.get("compaction"), len(messages))
        for number, message in enumerate(messages, 1):
            self._pointer = f"/messages/{number - 1}"
            if isinstance(message, dict):
                self._add_message(message, number)
            else:
                self._report(f"message {number} is not a JSON object", "The other messages were imported.")
            if number == boundary:
                self._pointer = "/compaction"
                self._at = None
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
        boundary = as_count(dig(compaction, "boundary"))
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
        role = as_text(message.get("role")).strip().lower()
        status = as_text(message.get("status"))
        content = message.get("content")
        if not isinstance(content, str | None):
            self._report(f"the content of message {number} is not text", "It is shown as JSON.")
        text = "" if content is None else text_or_json(content)
        urls = list(map(as_text, as_list(message.get("images"))))
        thinking = as_text(message.get("thinking"))
        if thinking.strip():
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
        if not typed.strip() or not attached:
            _attach(self._add(Kind.PROMPT, content, *urls), urls)
            return
        _attach(self._add(Kind.PROMPT, typed.rstrip(), *attached, *urls), urls)
        for name, text in zip(attached[::2], attached[1::2], strict=True):
            self._add(Kind.CONTEXT, text, name, name=f"Attachment: {name}")

    def _add_call(self, content: str) -> Step:
        call = self._add(Kind.CALL, "", content, output=content, status=Status.UNKNOWN)
        if named := _TOOL_LINE.match(content):
            call.name = named[1]
            call.output = content[named.end() :]
        if as_text(call.output).startswith("Error"):
            call.facts["Hint"] = "The output starts with “Error”"
        return call


def _attach(step: Step, urls: list[str]) -> None:
    for number, url in enumerate(urls, 1):
        if image := image_from_url(url):
            step.images.append(image)
        else:
            step.facts[f"Image {number}, not shown"] = url.partition(",")[0] if url.startswith("data:") else url
