"""Telling a tool's own time from the time that the agent waited for a person."""

from msgspec.structs import replace

from apps.lib.shell import Pace, pace_of
from apps.stores.calls import command_of, verb_of
from apps.stores.reading.tools import LONGEST_WORK_MS, is_for_a_person, is_past_its_limit
from apps.stores.records import Kind, Step, Verb

_LONGEST_COMMAND_MS = {Pace.INSTANT: LONGEST_WORK_MS[Verb.READ], Pace.SEARCH: LONGEST_WORK_MS[Verb.SEARCH]}


def with_waiting_apart(step: Step) -> Step:
    """Return the step with its duration counted as waiting, if it cannot be the tool's own."""
    if step.kind != Kind.CALL or step.duration_ms is None or not _is_waiting(step, step.duration_ms):
        return step
    waiting_ms = (step.waiting_ms or 0) + step.duration_ms
    return replace(step, duration_ms=None, derived=False, waiting_ms=waiting_ms)


def _is_waiting(call: Step, duration_ms: int) -> bool:
    verb = verb_of(call.name)
    if is_for_a_person(call, verb):
        return True
    if not call.derived:
        return False
    if is_past_its_limit(call, verb):
        return True
    return verb is Verb.SHELL and _is_too_slow_for_its_commands(call, duration_ms)


def _is_too_slow_for_its_commands(call: Step, duration_ms: int) -> bool:
    if duration_ms <= _LONGEST_COMMAND_MS[Pace.INSTANT]:
        return False
    limit_ms = _LONGEST_COMMAND_MS.get(pace_of(command_of(call.name, call.arguments)))
    return limit_ms is not None and duration_ms > limit_ms
