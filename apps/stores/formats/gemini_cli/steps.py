"""Turning a chat's messages into steps and requests."""

from collections.abc import Iterator

from apps.stores.formats.gemini_cli import outcomes, parts
from apps.stores.formats.gemini_cli.log import Log, Message, Role
from apps.stores.formats.gemini_cli.prompts import user_steps
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object
from apps.stores.reading.keys import Keys
from apps.stores.reading.tools import is_for_a_person, is_past_its_limit, verb_in
from apps.stores.reading.values import as_object, as_objects, as_text, as_time, counts_in, elapsed
from apps.stores.records import Kind, Request, Session, Status, Step, Tokens, Verb

_NOTICES = {"info": "Information", "warning": "Warning", "error": "Error"}


class Builder:
    """Adds to a session the chats that share its id."""

    def __init__(self, session: Session, files: Files) -> None:
        self.session = session
        self.files = files
        self._keys = Keys()

    def add(self, log: Log, *, is_nested: bool) -> None:
        added = []
        asked_at = None
        for key, message in log.messages.items():
            at = as_time(message.fields.get("timestamp"))
            request = self._add_request(key, message, asked_at)
            steps = list(self._steps(key, message, is_subagent=self.session.subagent or is_nested))
            for step in steps:
                step.key = self._keys.native(step.key)
                step.at = step.at or at
                step.request = None if step.kind is Kind.PROMPT else request
                step.depth = int(is_nested)
                step.undone = message.undone
                step.origins = [message.origin]
            added += steps
            ends = [as_time(call.get("timestamp")) or 0 for call in as_objects(message.fields.get("toolCalls"))]
            asked_at = at and max(at, *ends, 0)
        self._insert(added)

    def _insert(self, added: list[Step]) -> None:
        """Put a chat's steps where it began."""
        steps = self.session.steps
        if steps and added and added[0].at:
            began_at = added[0].at
            place = next((place for place, step in enumerate(steps) if (step.at or 0) > began_at), len(steps))
            steps[place:place] = added
            self.session.requests.sort(key=lambda request: request.at or 0)
        else:
            steps += added

    def _add_request(self, key: str, message: Message, asked_at: int | None) -> str | None:
        fields = message.fields
        model = as_text(fields.get("model"))
        tokens = _tokens(as_object(fields.get("tokens")))
        if fields.get("type") != "gemini" or message.role is Role.CARRIED or not (model or tokens):
            return None
        at = as_time(fields.get("timestamp"))
        self.session.requests.append(Request(key, model, at, elapsed(asked_at, at), tokens=tokens))
        return key

    def _steps(self, key: str, message: Message, *, is_subagent: bool) -> Iterator[Step]:
        fields = message.fields
        if fields.get("type") == "gemini":
            steps = self._answer(key, fields)
        elif fields.get("type") == "user":
            steps = user_steps(key, fields, is_subagent=is_subagent)
        else:
            steps = _notice(key, fields)
        for step in steps:
            if message.role is Role.SUMMARY:
                step.kind = Kind.COMPACTION
            elif message.role is Role.CARRIED and step.kind is not Kind.CALL:
                step.kind = Kind.CONTEXT
                step.name = "Kept with the summary"
            yield step

    def _answer(self, key: str, fields: Object) -> Iterator[Step]:
        thinking = "\n\n".join(map(_thought, as_objects(fields.get("thoughts"))))
        if not thinking:
            thinking, _ = parts.text_and_images(fields.get("content"), thoughts=True)
        if thinking:
            yield Step(f"{key}.thinking", Kind.THINKING, thinking)
        text, images = parts.text_and_images(fields.get("content"))
        if text.strip() or images:
            yield Step(key, Kind.REPLY, text, images=images)
        calls = []
        corrections = []
        for recorded in as_objects(fields.get("toolCalls")):
            call = parts.call_step(recorded, self.session.path, self.files)
            call.key = call.key or f"{key}.call"
            ended_at = as_time(recorded.get("timestamp"))
            if not outcomes.has_no_time(call):
                call.duration_ms = elapsed(as_time(fields.get("timestamp")), ended_at)
                call.derived = True
            calls.append(call)
            if feedback := outcomes.feedback_in(call):
                corrections.append(Step(f"{call.key}.feedback", Kind.PROMPT, feedback, at=ended_at, correction=True))
        _forget_borrowed_times(calls)
        yield from calls + corrections


def _forget_borrowed_times(calls: list[Step]) -> None:
    """Calls made together share one end. Make a call's time unknown where it is plainly that of another."""
    timed = [call for call in calls if call.duration_ms is not None]
    waiting = [call for call in timed if is_for_a_person(call, _verb(call))]
    others = [call for call in timed if not is_for_a_person(call, _verb(call))]
    too_slow = [call for call in others if is_past_its_limit(call, _verb(call))]
    if waiting or len(too_slow) < len(others):
        for call in others if waiting else too_slow:
            call.duration_ms = None
            call.derived = False


def _verb(call: Step) -> Verb:
    return verb_in(parts.TOOLS, call.name)


def _thought(thought: Object) -> str:
    subject = as_text(thought.get("subject"))
    description = as_text(thought.get("description"))
    return f"**{subject}** {description}" if subject else description


def _notice(key: str, fields: Object) -> Iterator[Step]:
    kind = as_text(fields.get("type"))
    text, _ = parts.text_and_images(fields.get("content"))
    notice = Step(key, Kind.NOTICE, text, _NOTICES.get(kind, kind))
    if kind == "error":
        notice.status = Status.FAILED
    elif text == "Request cancelled.":
        notice.status = Status.INTERRUPTED
    if text.strip():
        yield notice


def _tokens(usage: Object) -> Tokens | None:
    if not usage:
        return None
    prompt, cached, tool, output, thoughts = counts_in(usage, "input", "cached", "tool", "output", "thoughts")
    return Tokens(input=max(0, prompt - cached) + tool, output=output + thoughts, cache_read=cached)
