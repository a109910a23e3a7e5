"""Telling a tool's own time from the time that the agent waited for a person."""

from msgspec.structs import replace

from apps.stores.calls import verb_of
from apps.stores.reading.tools import LONGEST_WORK_MS
from apps.stores.records import Kind, Status, Step, Verb


def with_waiting_apart(step: Step) -> Step:
    """Return the step with its duration counted as waiting, if it cannot be the tool's own."""
    if step.kind != Kind.CALL or step.duration_ms is None or not _is_waiting(step, step.duration_ms):
        return step
    waiting_ms = (step.waiting_ms or 0) + step.duration_ms
    return replace(step, duration_ms=None, derived=False, waiting_ms=waiting_ms)


def _is_waiting(call: Step, duration_ms: int) -> bool:
    verb = verb_of(call.name)
    if verb in (Verb.QUESTION, Verb.PLAN) or call.status == Status.DENIED:
        return True
    if not call.derived:
        return False
    limit_ms = call.time_limit_ms or LONGEST_WORK_MS.get(verb)
    return limit_ms is not None and duration_ms > limit_ms
