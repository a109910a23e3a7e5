"""Turning transcript lines, in file order, into steps and requests.

Whatever changes an earlier step must call `tail.reach_back`, so that no reading resumes between the two lines.
"""

import zlib
from typing import Any

import msgspec

from apps.stores.formats.claude_code import layout, lines, prompts
from apps.stores.formats.claude_code.header import Header
from apps.stores.formats.claude_code.lines import TranscriptLine
from apps.stores.reading.jsonl import Object
from apps.stores.reading.keys import Keys
from apps.stores.reading.resuming import Mark, Tail
from apps.stores.reading.tools import verb_in
from apps.stores.reading.values import as_count, as_flag, as_object, as_objects, as_text, as_time, dig, elapsed
from apps.stores.records import Kind, Origin, Request, Status, Step, Verb

TOOLS = {
    "notebookread": Verb.READ,
    "multiedit": Verb.EDIT,
    "notebookedit": Verb.EDIT,
    "askuserquestion": Verb.QUESTION,
    "exitplanmode": Verb.PLAN,
    "todowrite": Verb.TODO,
}
REREAD_MARKS = 4  # How many replies or prompts back the next reading starts, in case their lines are still arriving.

_COMPACTION_FACTS = {"trigger": "Trigger", "preTokens": "Tokens before", "postTokens": "Tokens after"}


class Transcript:
    def __init__(self, tail: Tail[Header], *, is_subagent: bool) -> None:
        self.tail = tail
        self.header = tail.state
        self.is_subagent = is_subagent
        self.steps: list[Step] = []
        self.requests: dict[str, Request] = {}
        self.titles: dict[str, str] = {}
        self.uuids: dict[str, None] = {}
        self._keys = Keys()  # Nearly all are ids, so a resumed reading need not know the earlier ones.
        # Each int below is a position in `steps`.
        self._calls: dict[str, int] = {}  # By call id.
        self._unanswered: dict[str, int] = {}  # This turn's calls, by id.
        self._prompts: dict[str, int] = {}  # The first prompt under each parent line.
        self._replies: dict[str, tuple[int, int | None]] = {}  # By request, with the time at which it was asked for.
        self._steers: dict[str, tuple[int, str]] = {}  # By text, with the type of the line that recorded it.
        # The line that is being read.
        self._line = TranscriptLine()
        self._origin = Origin("")
        self._at: int | None = None

    def add(self, line: TranscriptLine, origin: Origin) -> None:
        if uuid := as_text(line.uuid):
            if uuid in self.uuids:
                return
            self.uuids[uuid] = None
        self._line = line
        self._origin = origin
        self._at = as_time(line.timestamp)
        match line.type:
            case "assistant":
                self.header.note_message(line, self._at)
                self._add_reply(as_object(line.message))
            case "user":
                self.header.note_message(line, self._at)
                self._add_user(dig(line.message, "content"))
                self.header.asked_at = self._at
            case "system":
                self._add_system()
            case "attachment" if dig(line.attachment, "commandMode") == "prompt":
                self._add_steer(line.attachment.get("prompt"))
            case "queue-operation" if line.operation == "remove" and line.reason == "absorbed_mid_turn":
                self._add_steer(line.content)
            case "summary" if as_text(line.leaf_uuid) and as_text(line.summary):
                self.titles[line.leaf_uuid] = line.summary
            case _:
                self.header.note_bookkeeping(line)

    def resume_mark(self) -> Mark | None:
        """Choose where the next reading starts, and set the header back to what was known there."""
        self.tail.reach_back(min(self._unanswered.values(), default=len(self.steps)))
        recent = self.tail.marks[-REREAD_MARKS:]
        if not recent:
            return None
        self.header.asked_at = recent[0].known
        return recent[0]

    def _mark_here(self) -> None:
        self.tail.marks.append(Mark(self._origin, len(self.steps), len(self.requests), self.header.asked_at))

    def _step(self, kind: Kind, text: str = "", native_id: str = "", **fields: Any) -> Step:
        native_id = native_id or as_text(self._line.uuid)
        key = self._keys.native(native_id) if native_id else self._keys.of(kind, text)
        step = Step(key, kind, text, at=self._at, origins=[self._origin], **fields)
        if as_flag(self._line.is_sidechain) and not self.is_subagent:
            step.depth = 1
        self.steps.append(step)
        return step

    def _add_reply(self, message: Object) -> None:
        blocks = lines.blocks_of(message.get("content"))
        if message.get("model") == "<synthetic>":
            text, _ = lines.text_and_images(blocks)
            if as_flag(self._line.is_api_error_message):
                self._step(Kind.NOTICE, text, name="API error", status=Status.FAILED)
            else:
                self._step(Kind.NOTICE, text)
            return
        request = self._count_request(message)
        for block in blocks:
            kind = as_text(block.get("type"))
            if kind == "text" and as_text(block.get("text")).strip():
                self._step(Kind.REPLY, block["text"], request=request)
            elif kind == "thinking" and as_text(block.get("thinking")).strip():
                self._step(Kind.THINKING, block["thinking"], request=request)
            elif kind == "redacted_thinking":
                self._step(Kind.THINKING, name="Redacted", request=request)
            elif kind.endswith("tool_use"):
                self._add_call(block, request)
            elif kind.endswith("_tool_result"):
                self._add_result(block)

    def _count_request(self, message: Object) -> str:
        """Add a line to its request, and return that one's key. Each line repeats the usage; the greatest is final."""
        native_id = as_text(message.get("id")) or as_text(self._line.uuid)
        key = native_id or f"line {self._origin.line}"
        if key not in self._replies:
            self._mark_here()
            self._replies[key] = (len(self.steps), self.header.asked_at)
            self.requests[key] = Request(key, as_text(message.get("model")), shared=bool(native_id))
        position, asked_at = self._replies[key]
        self.tail.reach_back(position)
        request = self.requests[key]
        request.at = self._at or request.at
        request.duration_ms = elapsed(asked_at, request.at)
        request.stop_reason = as_text(message.get("stop_reason")) or request.stop_reason
        if usage := as_object(message.get("usage")):
            tokens = lines.tokens_of(usage)
            if not request.tokens or tokens.output >= request.tokens.output:
                request.tokens = tokens
                request.cost_microdollars = as_count(self._line.cost_usd, 1_000_000)
                self._count_advisors(request, as_objects(usage.get("iterations")))
        return key

    def _count_advisors(self, reply: Request, iterations: list[Object]) -> None:
        advice = [usage for usage in iterations if usage.get("type") == "advisor_message"]
        for number, usage in enumerate(advice):
            key = f"{reply.key} advisor {number}"
            model = as_text(usage.get("model"))
            self.requests[key] = Request(key, model, reply.at, tokens=lines.tokens_of(usage), shared=reply.shared)

    def _add_call(self, block: Object, request: str) -> None:
        call_id = as_text(block.get("id"))
        if call_id in self._calls and self.steps[self._calls[call_id]].request == request:
            return
        self._calls[call_id] = self._unanswered[call_id] = len(self.steps)
        call = self._step(Kind.CALL, "", call_id, status=Status.UNANSWERED, request=request)
        call.name = as_text(block.get("name"))
        call.arguments = block.get("input")

    def _add_result(self, block: Object) -> None:
        call_id = as_text(block.get("tool_use_id"))
        content = block.get("content")
        output, images = lines.text_and_images([content] if isinstance(content, dict) else content)
        if call_id not in self._calls:
            self.tail.require(False)  # The call may be before the resume point.
            self._step(Kind.CONTEXT, output, name="Result of a call that is not recorded", images=images)
            return
        self.tail.reach_back(self._calls[call_id])
        self._unanswered.pop(call_id, None)
        call = self.steps[self._calls[call_id]]
        call.status = lines.status_of(block)
        call.output = self._full_output(output)
        call.images = images
        call.duration_ms = elapsed(call.at, self._at)
        call.derived = True
        call.origins = [call.origins[0], self._origin]
        verb = verb_in(TOOLS, call.name)
        if verb is Verb.EDIT:
            call.edits = lines.recorded_edits(self._line.result_detail())
        elif verb is Verb.SUBAGENT:
            agent_id = as_text(self._line.result_detail().get("agentId"))
            if agent_id:
                call.subagent = layout.SUBAGENT_PREFIX + agent_id

    def _full_output(self, output: str) -> str:
        """Fetch an output that was too large for the transcript from its own file."""
        if named := lines.persisted_path(output):
            places = layout.output_places(self._origin.path, named)
            for place in places:
                text = self.tail.files.named_text(place)
                if text is not None:
                    return text
            self.header.missing_outputs.update(places)
        return output

    def _add_user(self, content: Any) -> None:
        line = self._line
        results = [block for block in as_objects(content) if block.get("type") == "tool_result"]
        for block in results:
            self._add_result(block)
        text, images = lines.text_and_images(content)
        if not text.strip() and not images:
            return
        if as_flag(line.is_compact_summary):
            self._add_summary(text)
            return
        context, typed = prompts.split_wrappers(text)
        kind, shown, name, status = prompts.classify(typed)
        is_only_context = not typed.strip() and not images
        is_injected = results or as_flag(line.is_meta) or line.prompt_source == "system" or is_only_context
        if is_injected and kind in (Kind.PROMPT, Kind.COMMAND):
            self._step(Kind.CONTEXT, text, images=images)
            return
        if kind is Kind.PROMPT and (as_flag(line.is_sidechain) or self.is_subagent):
            kind = Kind.TASK
        elif kind is Kind.PROMPT:
            self._start_turn()
        if context:
            self._step(Kind.CONTEXT, context, f"{line.uuid}.context" if line.uuid else "")
        self._step(kind, shown, name=name, status=status, images=images)

    def _start_turn(self) -> None:
        """Begin a turn at a prompt. A second prompt under one parent means that the person rewound to there."""
        self._unanswered.clear()
        if parent := as_text(self._line.parent_uuid):
            self._require_first_line(self.header.prompt_lines, parent)
            first = self._prompts.setdefault(parent, len(self.steps))
            self.tail.reach_back(first)
            for step in self.steps[first:]:
                step.undone = True
        self._mark_here()

    def _require_first_line(self, first_lines: dict[int, int], text: str) -> None:
        """Make sure that the first line with this text is in the reading, since the present one may pair with it."""
        first_line = first_lines.setdefault(zlib.crc32(text.encode(errors="replace")), self._origin.line or 0)
        if self.tail.resumed:
            self.tail.require(first_line >= self.tail.resumed.line)

    def _add_steer(self, content: Any) -> None:
        """Add a mid-turn message. Some versions record it as an attachment, some in the queue, and some as both."""
        text, images = lines.text_and_images(content)
        self._require_first_line(self.header.steer_lines, text)
        position, recorded_as = self._steers.pop(text, (0, self._line.type))
        if recorded_as != self._line.type:
            self.tail.reach_back(position)
        elif text.strip() or images:
            self._steers[text] = (len(self.steps), self._line.type)
            part = prompts.classify(text)
            step = self._step(part.kind, part.text, name=part.name, steer=part.kind is Kind.PROMPT, images=images)
            if self._line.type == "queue-operation":
                step.facts = {"Recorded in": "the message queue"}

    def _add_summary(self, text: str) -> None:
        """Give a compaction's summary to the boundary just before it, if there is one."""
        if self.steps and self.steps[-1].kind is Kind.COMPACTION and not self.steps[-1].text:
            self.steps[-1].text = text
            self.steps[-1].origins.append(self._origin)
        else:
            self._step(Kind.COMPACTION, text)

    def _add_system(self) -> None:
        line = self._line
        text = as_text(line.content)
        if line.subtype == "compact_boundary":
            sizes = as_object(line.compact_metadata)
            facts = {label: sizes[key] for key, label in _COMPACTION_FACTS.items() if key in sizes}
            self._step(Kind.COMPACTION, facts=facts)
        elif line.subtype == "api_error":
            self._step(Kind.NOTICE, text or msgspec.json.encode(line.error).decode(), name="API error, retrying")
        elif text.strip():
            part = prompts.classify(text)
            self._step(Kind.COMMAND if part.kind is Kind.COMMAND else Kind.CONTEXT, part.text, name=part.name)
