"""Dividing the time between a call and its result into waiting for a person and the tool's own work."""

from dataclasses import dataclass, field

from apps.stores.formats.claude_code.tools import TOOLS, verb_of
from apps.stores.reading.jsonl import Object
from apps.stores.reading.tools import LONGEST_WORK_MS, verb_in
from apps.stores.reading.values import as_count, as_objects, as_text, dig, elapsed
from apps.stores.records import Step, Verb

DEFAULT_TIMEOUT_MS = 120_000
OVERHEAD_MS = 5_000  # Starting a shell, running hooks and writing lines. No shorter delay counts as waiting.
LONGEST_STEP_MS = 600_000  # For one reply of a subagent, or one of its calls.

_RECORDED = {"durationMs": 1, "durationSeconds": 1000}
_SIDE_BY_SIDE = (Verb.READ, Verb.SEARCH, Verb.WEB, Verb.SUBAGENT)
# These releases report on a command every second from its second second, so one without a report was quick.
_REPORTING_RELEASES = {f"2.1.{patch}" for patch in range(12, 43)}


@dataclass(slots=True)
class Progress:
    """What the progress lines say about one call."""

    has_run: bool = False
    started_at: int | None = None
    recorded_ms: int | None = None
    # Of a subagent:
    waiting_ms: int = 0
    last_at: int | None = None
    limits_ms: dict[str, int] = field(default_factory=dict)  # For its own calls, by id.

    def note(self, data: Object, at: int | None) -> None:
        kind = data.get("type")
        self.has_run = self.has_run or kind != "hook_progress"
        if kind == "agent_progress":
            self._note_subagent(as_objects(dig(data, "message", "message", "content")), at)
        elif kind == "mcp_progress":
            self.recorded_ms = as_count(data.get("elapsedTimeMs"))
        elif at and not self.started_at and (running_ms := as_count(data.get("elapsedTimeSeconds"), 1000)):
            self.started_at = at - running_ms

    def _note_subagent(self, blocks: list[Object], at: int | None) -> None:
        """Count a silence as waiting if what ended it cannot have taken so long."""
        limit_ms = LONGEST_STEP_MS
        for block in blocks:
            if block.get("type") == "tool_use":
                verb = verb_in(TOOLS, as_text(block.get("name")))
                self.limits_ms[as_text(block.get("id"))] = _time_limit(verb, block.get("input")) or LONGEST_STEP_MS
            else:
                limit_ms = self.limits_ms.pop(as_text(block.get("tool_use_id")), limit_ms)
        silence_ms = elapsed(self.last_at, at) or 0
        if silence_ms > limit_ms:
            self.waiting_ms += silence_ms
        self.last_at = at


def queues_behind(call: Step, earlier: Step) -> bool:
    """Whether a call starts only when an earlier one of its reply has ended. Only those that read run side by side."""
    return verb_of(call) not in _SIDE_BY_SIDE or verb_of(earlier) not in _SIDE_BY_SIDE


def reports_commands(version: object) -> bool:
    return as_text(version) in _REPORTING_RELEASES


def set_times(call: Step, ended_at: int | None, detail: Object, progress: Progress, *, is_reported: bool) -> None:
    """Set the times of a call that ran. `is_reported` says that a slow command would have left progress lines."""
    span_ms = elapsed(call.at, ended_at)
    own_ms = _recorded_ms(detail, progress, ended_at, span_ms)
    if own_ms is not None:
        call.duration_ms = own_ms
        call.waiting_ms = _delay((span_ms or 0) - own_ms)
    elif verb_of(call) is Verb.SUBAGENT or detail.get("status") == "forked":
        _set_subagent_times(call, span_ms, detail, progress)
    else:
        call.duration_ms = span_ms
        call.derived = True
        if verb_of(call) is Verb.SHELL:
            call.time_limit_ms = OVERHEAD_MS if is_reported else _time_limit(Verb.SHELL, call.arguments)
    if _went_to_background(call, detail):
        _drop_own_time(call)


def _drop_own_time(call: Step) -> None:
    """Leave a background call only its waiting. One that was asked to go there returns as soon as it is approved."""
    limit_ms = OVERHEAD_MS if dig(call.arguments, "run_in_background") is True else call.time_limit_ms
    if call.derived and limit_ms and (call.duration_ms or 0) > limit_ms:
        call.waiting_ms = call.duration_ms
    call.duration_ms = None
    call.derived = False


def _recorded_ms(detail: Object, progress: Progress, ended_at: int | None, span_ms: int | None) -> int | None:
    for name, scale in _RECORDED.items():
        if recorded_ms := as_count(detail.get(name), scale):
            return recorded_ms
    running_ms = elapsed(progress.started_at, ended_at)
    if running_ms is None:
        return progress.recorded_ms
    return min(running_ms, span_ms or running_ms)


def _set_subagent_times(call: Step, span_ms: int | None, detail: Object, progress: Progress) -> None:
    """Time a subagent. Its recorded total runs on while it waits for approval, so it counts as derived."""
    total_ms = as_count(detail.get("totalDurationMs")) or span_ms
    if total_ms is None:
        return
    waited_inside_ms = min(progress.waiting_ms, total_ms)
    call.duration_ms = total_ms - waited_inside_ms
    call.waiting_ms = (_delay((span_ms or 0) - total_ms) or 0) + waited_inside_ms or None
    call.derived = True
    calls = as_count(detail.get("totalToolUseCount"))
    if calls is not None:
        call.time_limit_ms = LONGEST_STEP_MS + calls * DEFAULT_TIMEOUT_MS
    elif verb_of(call) is Verb.SKILL:
        call.time_limit_ms = LONGEST_WORK_MS[Verb.OTHER]


def _time_limit(verb: Verb, arguments: object) -> int | None:
    if verb is Verb.SHELL:
        timeout = dig(arguments, "timeout")  # The model wrote it, so a bad value is no damage to report.
        is_given = str(timeout).isdecimal() and len(str(timeout)) < 10
        return ((is_given and int(timeout)) or DEFAULT_TIMEOUT_MS) + OVERHEAD_MS
    return LONGEST_WORK_MS.get(verb)


def _went_to_background(call: Step, detail: Object) -> bool:
    if detail.get("backgroundTaskId") or detail.get("status") in ("async_launched", "teammate_spawned"):
        return True
    if (call.output or "").startswith(("Command running in background", "Command was manually backgrounded")):
        return verb_of(call) is Verb.SHELL
    return dig(call.arguments, "run_in_background") is True and "totalDurationMs" not in detail


def _delay(delay_ms: int) -> int | None:
    return delay_ms if delay_ms > OVERHEAD_MS else None
