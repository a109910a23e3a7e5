"""Pairing tool calls with their results and with the lines that report on them."""

from typing import NamedTuple

from apps.stores.formats.claude_code import durations, layout, lines, outcomes
from apps.stores.formats.claude_code.draft import Draft
from apps.stores.formats.claude_code.durations import Progress
from apps.stores.formats.claude_code.lines import TranscriptLine
from apps.stores.formats.claude_code.outcomes import Outcome
from apps.stores.formats.claude_code.replies import Replies
from apps.stores.formats.claude_code.tools import verb_of
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_object, as_text, elapsed, filled
from apps.stores.records import ANSWERS, DENIED_BY, Image, Kind, Origin, Status, Step, Verb


class EarlyResult(NamedTuple):
    position: int  # Of the step that shows it until its call comes.
    block: Object
    line: TranscriptLine
    origin: Origin


class Calls:
    def __init__(self, draft: Draft, replies: Replies) -> None:
        self.draft = draft
        self.replies = replies
        # All by call id. Each int is a position among the draft's steps.
        self.unanswered: dict[str, int] = {}  # This turn's calls.
        self._positions: dict[str, int] = {}
        self._progress: dict[str, Progress] = {}
        self._early: dict[str, EarlyResult] = {}
        self._refused_by_hooks: set[str] = set()
        self._ends: dict[str | None, list[tuple[int, int]]] = {}  # By request: its calls' positions and end times.

    def add_call(self, block: Object, request: str) -> None:
        draft = self.draft
        call_id = as_text(block.get("id"))
        if call_id in self._positions and draft.steps[self._positions[call_id]].request == request:
            return
        self._positions[call_id] = self.unanswered[call_id] = len(draft.steps)
        self._progress[call_id] = Progress()
        call = draft.step(Kind.CALL, "", call_id, status=Status.UNANSWERED, request=request)
        call.name = as_text(block.get("name"))
        call.arguments = block.get("input")
        if call_id in self._early:
            self._add_early_result(self._early.pop(call_id))
        else:
            draft.tail.require(call_id not in draft.header.unpaired_results)

    def add_result(self, block: Object) -> bool:
        """Give a result to its call, and return whether that call is known."""
        draft = self.draft
        call_id = as_text(block.get("tool_use_id"))
        content = block.get("content")
        output, images = lines.text_and_images([content] if isinstance(content, dict) else content)
        if call_id not in self._positions:
            self._keep_unpaired(call_id, block, output, images)
            return False
        position = self._positions[call_id]
        draft.tail.reach_back(position)
        self.unanswered.pop(call_id, None)
        call = draft.steps[position]
        is_repeated = call.status is not Status.UNANSWERED
        # A read's detail is large and of no use, and an MCP server's fields mean whatever the server likes.
        has_detail = verb_of(call) is not Verb.READ and not call.name.startswith("mcp__")
        detail = draft.line.result_detail() if has_detail else {}
        call.output = self._full_output(output)
        call.images = images
        call.origins = [call.origins[0], draft.origin]
        outcome = self._outcome(call_id, block, output, detail)
        call.status = outcome.status
        call.facts = filled({DENIED_BY: outcome.denied_by})
        self._add_detail(call, detail)
        if not is_repeated:
            self._set_times(position, outcome, detail, self._progress[call_id])
            self._add_words(position, outcome, output)
        return True

    def note_progress(self) -> None:
        draft = self.draft
        draft.header.first_progress_line = draft.header.first_progress_line or draft.line_number
        if progress := self._progress.get(as_text(draft.line.call_id)):
            progress.note(as_object(draft.line.data), draft.at)

    def note_refusal_by_hook(self, call_id: str) -> None:
        """Take a call as denied. Its result, which may come before or after, can be the hook's own words alone."""
        self.draft.tail.require(call_id in self._positions)
        self._refused_by_hooks.add(call_id)
        if call_id not in self._positions:
            return
        self.draft.tail.reach_back(self._positions[call_id])
        call = self.draft.steps[self._positions[call_id]]
        if call.status is Status.FAILED:
            call.status = Status.DENIED
            call.facts = {DENIED_BY: outcomes.BY_HOOK.denied_by}
            call.duration_ms = None

    def _keep_unpaired(self, call_id: str, block: Object, output: str, images: list[Image]) -> None:
        draft = self.draft
        draft.tail.require(call_id in draft.header.unpaired_results)  # Else the call may be before the resume point.
        draft.header.unpaired_results.add(call_id)
        self._early[call_id] = EarlyResult(len(draft.steps), block, draft.line, draft.origin)
        draft.step(Kind.CONTEXT, output, name="Result of a call that is not recorded", images=images)

    def _add_early_result(self, early: EarlyResult) -> None:
        draft = self.draft
        here = (draft.line, draft.origin)
        draft.withdraw(early.position)
        draft.move_to(early.line, early.origin)
        self.add_result(early.block)
        self.replies.inputs += 1
        draft.header.asked_at = draft.at
        draft.move_to(*here)

    def _outcome(self, call_id: str, block: Object, output: str, detail: Object) -> Outcome:
        outcome = outcomes.outcome_of(block, output, self.draft.line)
        if outcome.status is Status.FAILED and call_id in self._refused_by_hooks:
            return outcomes.BY_HOOK
        # Stopping a call that is running leaves the same words as refusing it.
        was_stopped = outcome == outcomes.BY_PERSON and self._progress[call_id].has_run
        if was_stopped or (outcome.status is Status.OK and detail.get("interrupted") is True):
            return outcomes.INTERRUPTED
        return outcome

    def _add_detail(self, call: Step, detail: Object) -> None:
        verb = verb_of(call)
        if verb is Verb.EDIT:
            call.edits = lines.recorded_edits(detail)
        elif verb is Verb.SUBAGENT and as_text(detail.get("agentId")):
            call.subagent = layout.SUBAGENT_PREFIX + detail["agentId"]
        elif verb is Verb.QUESTION and call.status is Status.OK:
            call.facts = filled({ANSWERS: outcomes.answers_in(detail, call.output or "", call.arguments)})
        elif verb is Verb.QUESTION and call.status is Status.DENIED:
            call.facts |= filled({ANSWERS: outcomes.answers_before_refusal(call.output or "")})
        elif verb is Verb.PLAN and as_text(detail.get("plan")):  # Some releases read it from a file, not the call.
            call.arguments = as_object(call.arguments) | {"plan": detail["plan"]}
        elif call.name == "WebSearch" and call.request:
            self.replies.add_searches(call.request, lines.searches_in(detail))

    def _set_times(self, position: int, outcome: Outcome, detail: Object, progress: Progress) -> None:
        draft = self.draft
        call = draft.steps[position]
        self._start_after_siblings(position)
        if outcome == outcomes.BY_PERSON:
            call.waiting_ms = elapsed(call.at, draft.at)
        elif outcome.status not in (Status.DENIED, Status.CANCELLED):
            has_reports = 0 < draft.header.first_progress_line < draft.line_number
            is_reported = has_reports and durations.reports_commands(draft.line.version)
            durations.set_times(call, draft.at, detail, progress, is_reported=is_reported)

    def _start_after_siblings(self, position: int) -> None:
        """Move a call's start to the end of the calls that it queued behind, whose time and waiting are not its own."""
        steps = self.draft.steps
        call = steps[position]
        if not call.at or not self.draft.at:
            return
        ends = self._ends.setdefault(call.request, [])
        for earlier, ended_at in ends:
            if (
                earlier < position
                and call.at < ended_at <= self.draft.at
                and durations.queues_behind(call, steps[earlier])
            ):
                call.at = ended_at
        ends.append((position, self.draft.at))

    def _add_words(self, position: int, outcome: Outcome, output: str) -> None:
        """Add what a person said in refusing, as a prompt right after the call."""
        words = outcomes.words_in_refusal(output) if outcome.status in (Status.DENIED, Status.INTERRUPTED) else ""
        if words:
            self.draft.step(Kind.PROMPT, words, f"{self.draft.steps[position].key}.said", correction=True)
            self.draft.move_last_behind(position)

    def _full_output(self, output: str) -> str:
        """Fetch an output that was too large for the transcript from its own file."""
        if named := lines.persisted_path(output):
            places = layout.output_places(self.draft.origin.path, named)
            for place in places:
                text = self.draft.tail.files.named_text(place)
                if text is not None:
                    return text
            self.draft.header.missing_outputs.update(places)
        return output
