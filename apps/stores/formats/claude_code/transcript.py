"""Turning transcript lines, in file order, into steps and requests."""

import zlib
from typing import Any

import msgspec

from apps.stores.formats.claude_code import layout, lines, prompts
from apps.stores.formats.claude_code.lines import Line
from apps.stores.reading.jsonl import Object
from apps.stores.reading.keys import Keys
from apps.stores.reading.resuming import Mark, Marks, Tail
from apps.stores.reading.tools import verb_in
from apps.stores.reading.values import as_count, as_flag, as_object, as_objects, as_text, as_time, elapsed
from apps.stores.records import Kind, Origin, Request, Status, Step, Verb

TOOLS = {"notebookread": Verb.READ, "multiedit": Verb.EDIT, "notebookedit": Verb.EDIT}
REREAD_MARKS = 4  # How many replies or prompts back the next reading starts, in case their lines are still arriving.


class Header(msgspec.Struct):
    """What a resumed reading must know of earlier lines. Seeing a line twice leaves it the same."""

    has_conversation: bool = False
    session_id: str = ""
    cwd: str = ""
    branch: str = ""
    version: str = ""
    custom_title: str = ""
    ai_title: str = ""
    own_estimate: str = ""
    first_at: int | None = None
    last_at: int | None = None
    last_copied_at: int = 0
    asked_at: int | None = None  # When the model last got something to answer, as of the resume point.
    prompt_lines: dict[int, int] = {}  # The line of the first prompt under each parent, by the parent's hash.
    steer_lines: dict[int, int] = {}  # The first line of each mid-turn message, by its hash.
    missing_outputs: set[str] = set()


class Transcript:
    def __init__(self, tail: Tail[Header]) -> None:
        self.tail, self.header = tail, tail.state
        self.is_subagent = tail.unit.key.startswith("agent-")
        self.steps: list[Step] = []
        self.requests: dict[str, Request] = {}
        self.titles: dict[str, str] = {}
        self.uuids: dict[str, None] = {}
        self._keys = Keys()  # Nearly all are ids, so the earlier ones are not worth remembering.
        self._calls: dict[str, tuple[Step, int]] = {}  # With the number of steps before each, like the next three.
        self._replies: dict[str, tuple[int | None, int]] = {}
        self._prompts: dict[str, int] = {}
        self._unanswered: dict[str, int] = {}
        self._steers: dict[str, tuple[str, int]] = {}
        self._marks = Marks[int | None]()
        self._asked_at = self.header.asked_at
        self._line, self._origin = Line(), Origin("")
        self._at: int | None = None

    def add(self, line: Line, origin: Origin) -> None:
        if uuid := as_text(line.uuid):
            if uuid in self.uuids:
                return
            self.uuids[uuid] = None
        self._line, self._origin, self._at = line, origin, as_time(line.timestamp)
        match line.type:
            case "assistant":
                self._note_conversation()
                self._add_reply(as_object(line.message))
            case "user":
                self._note_conversation()
                self._add_user(as_object(line.message).get("content"))
                self._asked_at = self._at
            case "system":
                self._add_system()
            case "attachment" if as_object(line.attachment).get("commandMode") == "prompt":
                self._add_steer(line.attachment.get("prompt"))
            case "queue-operation" if line.operation == "remove" and line.reason == "absorbed_mid_turn":
                self._add_steer(line.content)
            case _:
                self._note_bookkeeping()

    def resume_mark(self) -> Mark | None:
        """Sets the header to what was known there."""
        self._marks.reach_back(min(self._unanswered.values(), default=len(self.steps)))
        mark, self.header.asked_at = self._marks.last(REREAD_MARKS) or (None, None)
        return mark

    def _mark_here(self) -> None:
        self._marks.add(self.tail.mark(self._origin, self.steps, self.requests), self._asked_at)

    def _step(self, kind: Kind, text: str = "", native_id: str = "", **fields: Any) -> Step:
        line = self._line
        native_id = native_id or as_text(line.uuid)
        key = self._keys.native(native_id) if native_id else self._keys.of(kind, text)
        depth = int(as_flag(line.is_sidechain) is True and not self.is_subagent)
        step = Step(key, kind, text, at=self._at, depth=depth, origins=[self._origin], **fields)
        self.steps.append(step)
        return step

    def _note_conversation(self) -> None:
        line, header = self._line, self.header
        header.has_conversation = True
        header.session_id = header.session_id or as_text(line.session_id)
        header.cwd = header.cwd or as_text(line.cwd)
        header.branch = as_text(line.git_branch) or header.branch
        header.version = as_text(line.version) or header.version
        header.first_at = header.first_at or self._at
        header.last_at = self._at or header.last_at
        owner = line.request_session_id or as_object(line.forked_from).get("sessionId")
        if owner and owner != line.session_id:
            header.last_copied_at = max(header.last_copied_at, self._at or 1)

    def _note_bookkeeping(self) -> None:
        line, header = self._line, self.header
        if line.type == "custom-title":
            header.custom_title = as_text(line.custom_title)
        elif line.type == "ai-title":
            header.ai_title = as_text(line.ai_title)
        elif line.type == "summary" and as_text(line.leaf_uuid) and as_text(line.summary):
            self.titles[line.leaf_uuid] = line.summary
        elif line.type == "cost-state" and (cents := as_count(line.total_cost_usd, 100)) is not None:
            header.own_estimate = f"${cents / 100:,.2f}"

    def _add_reply(self, message: Object) -> None:
        blocks = lines.blocks_of(message.get("content"))
        if message.get("model") == "<synthetic>":
            failed = as_flag(self._line.is_api_error_message) is True
            text = lines.text_and_images(blocks)[0]
            self._step(Kind.NOTICE, text, name="API error" if failed else "", status=Status.FAILED if failed else None)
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
        """Every line of a reply repeats its usage, and only the greatest output count is final."""
        native_id = as_text(message.get("id")) or as_text(self._line.uuid)
        key = native_id or f"line {self._origin.line}"
        if key in self._replies:
            self._marks.reach_back(self._replies[key][1])
        else:
            self._mark_here()
            self._replies[key] = (self._asked_at, len(self.steps))
            self.requests[key] = Request(key, as_text(message.get("model")), shared=bool(native_id))
        request = self.requests[key]
        request.at = self._at or request.at
        request.duration_ms = elapsed(self._replies[key][0], request.at)
        request.stop_reason = as_text(message.get("stop_reason")) or request.stop_reason
        if usage := as_object(message.get("usage")):
            tokens = lines.tokens_of(usage)
            if not request.tokens or tokens.output >= request.tokens.output:
                request.tokens = tokens
                request.cost_microdollars = as_count(self._line.cost_usd, 1_000_000)
                self._count_advisors(request, as_objects(usage.get("iterations")))
        return key

    def _count_advisors(self, reply: Request, iterations: list[Object]) -> None:
        for number, usage in enumerate(entry for entry in iterations if entry.get("type") == "advisor_message"):
            key, model = f"{reply.key} advisor {number}", as_text(usage.get("model"))
            self.requests[key] = Request(key, model, reply.at, tokens=lines.tokens_of(usage), shared=reply.shared)

    def _add_call(self, block: Object, request: str) -> None:
        call_id, name, arguments = as_text(block.get("id")), as_text(block.get("name")), block.get("input")
        if call_id in self._calls and self._calls[call_id][0].request == request:
            return
        self._unanswered[call_id] = before = len(self.steps)
        call = self._step(Kind.CALL, "", call_id, name=name, arguments=arguments, request=request)
        call.status = Status.UNANSWERED
        self._calls[call_id] = (call, before)

    def _add_result(self, block: Object) -> None:
        call_id, content = as_text(block.get("tool_use_id")), block.get("content")
        output, images = lines.text_and_images([content] if isinstance(content, dict) else content)
        if call_id not in self._calls:
            self.tail.require_whole()
            self._step(Kind.CONTEXT, output, name="Result of a call that is not recorded", images=images)
            return
        call, before = self._calls[call_id]
        self._marks.reach_back(before)
        self._unanswered.pop(call_id, None)
        failed = as_flag(block.get("is_error")) is True or as_text(as_object(content).get("type")).endswith("_error")
        call.status = Status.FAILED if failed else Status.OK
        call.output, call.images = self._full_output(output), images
        call.duration_ms, call.derived = elapsed(call.at, self._at), True
        call.origins = [call.origins[0], self._origin]
        verb = verb_in(TOOLS, call.name)
        if verb is Verb.EDIT:
            call.edits = lines.recorded_edits(self._line.result_detail())
        elif verb is Verb.SUBAGENT and (agent_id := as_text(self._line.result_detail().get("agentId"))):
            call.subagent = f"agent-{agent_id}"

    def _full_output(self, output: str) -> str:
        if named := lines.persisted_path(output):
            places = layout.output_places(self._origin.path, named)
            for place in places:
                if (data := self.tail.files.read_named(place)) is not None:
                    return data.decode(errors="replace")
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
        part = prompts.classify(typed)
        injected = results or as_flag(line.is_meta) or line.prompt_source == "system" or not (typed.strip() or images)
        if injected and part.kind in (Kind.PROMPT, Kind.COMMAND):
            self._step(Kind.CONTEXT, text, images=images)
            return
        if part.kind is Kind.PROMPT and (as_flag(line.is_sidechain) is True or self.is_subagent):
            part = part._replace(kind=Kind.TASK)
        elif part.kind is Kind.PROMPT:
            self._start_turn()
        if context:
            self._step(Kind.CONTEXT, context, line.uuid and f"{line.uuid}.context")
        self._step(part.kind, part.text, name=part.name, status=part.status, images=images)

    def _start_turn(self) -> None:
        """A second prompt under one parent means that the person rewound to there."""
        self._unanswered.clear()
        if parent := as_text(self._line.parent_uuid):
            self._require_first_line(self.header.prompt_lines, parent)
            if (first := self._prompts.setdefault(parent, len(self.steps))) < len(self.steps):
                self._marks.reach_back(first)
                for step in self.steps[first:]:
                    step.undone = True
        self._mark_here()

    def _require_first_line(self, first_lines: dict[int, int], text: str) -> None:
        """This line may pair with the first that had the text, so that one must be in the reading too."""
        first_line = first_lines.setdefault(zlib.crc32(text.encode(errors="replace")), self._origin.line or 0)
        self.tail.require(first_line >= self.tail.first_line)

    def _add_steer(self, content: Any) -> None:
        """Some versions record a mid-turn message as an attachment, some in the queue, and some as both."""
        text, images = lines.text_and_images(content)
        self._require_first_line(self.header.steer_lines, text)
        recorded_as, before = self._steers.pop(text, (self._line.type, 0))
        if recorded_as != self._line.type:
            self._marks.reach_back(before)
        elif text.strip() or images:
            self._steers[text] = (self._line.type, len(self.steps))
            part = prompts.classify(text)
            step = self._step(part.kind, part.text, name=part.name, steer=part.kind is Kind.PROMPT, images=images)
            if self._line.type == "queue-operation":
                step.facts = {"Recorded in": "the message queue"}

    def _add_summary(self, text: str) -> None:
        boundary = self.steps[-1] if self.steps else None
        if boundary and boundary.kind is Kind.COMPACTION and not boundary.text:
            boundary.text = text
            boundary.origins.append(self._origin)
        else:
            self._step(Kind.COMPACTION, text)

    def _add_system(self) -> None:
        line, text = self._line, as_text(self._line.content)
        if line.subtype == "compact_boundary":
            sizes = as_object(line.compact_metadata)
            labels = {"trigger": "Trigger", "preTokens": "Tokens before", "postTokens": "Tokens after"}
            self._step(Kind.COMPACTION, facts={label: sizes[key] for key, label in labels.items() if key in sizes})
        elif line.subtype == "api_error":
            self._step(Kind.NOTICE, text or msgspec.json.encode(line.error).decode(), name="API error, retrying")
        elif text.strip():
            part = prompts.classify(text)
            is_command = part.kind is Kind.COMMAND
            self._step(Kind.COMMAND if is_command else Kind.CONTEXT, part.text, name=part.name)
