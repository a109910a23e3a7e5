"""Loops: one call made again and again, with nothing changed in between and the same result."""

import re
from collections.abc import Iterator, Sequence

from apps.findings.examining import Reading, Sighting
from apps.findings.models import Kind
from apps.ingest.signals import is_failure
from apps.ingest.steps import StoredStep
from apps.stores import records
from apps.stores.calls import Verb, command_of, verb_of
from apps.stores.records import PROMPT_KINDS, Status

FAILED_TRIES = 3
IDLE_TRIES = 5
MOST_CALLS_BETWEEN = 2  # With more, the agent is looking into something.

_WAITING = re.compile(r"\b(?:sleep|watch|wait|poll|status|checks)\b|\brun (?:view|list)\b|^(?:true|:)$", re.IGNORECASE)
_RESULTS = (Status.OK, Status.FAILED, Status.UNKNOWN)


def loops(reading: Reading) -> Iterator[Sighting]:
    """Sight each loop once, at the try that makes it one."""
    new_ids = {step.id for step in reading.new_steps}
    for tries in _repeats(reading.steps):
        last = tries[-1]
        if last.id not in new_ids or not _are_alike(reading, tries):
            continue
        what = last.command or last.name
        if is_failure(last):
            title = f"`{what}` is tried again and again, unchanged, while it fails"
        else:
            title = f"`{what}` is repeated in a loop, with the same result"
        key = f"loop {is_failure(last)} {what.lower()}"
        yield Sighting(Kind.WASTE, key, last, title, last.summary, lost_ms=_time_of_repeats(tries))


def _repeats(steps: Sequence[StoredStep]) -> Iterator[list[StoredStep]]:
    """Yield the runs of calls that look alike without their text, as each grows long enough."""
    runs: dict[tuple[str, ...], list[StoredStep]] = {}
    last_seen: dict[tuple[str, ...], int] = {}
    number = 0
    for step in steps:
        if step.kind in PROMPT_KINDS or _is_edit(step):
            runs.clear()
        elif step.kind == records.Kind.CALL and step.status in _RESULTS:
            number += 1
            look = (step.name, step.summary, step.status, step.cause)
            if look not in runs or number - last_seen[look] > MOST_CALLS_BETWEEN + 1:
                runs[look] = []
            runs[look].append(step)
            last_seen[look] = number
            if len(runs[look]) == (FAILED_TRIES if is_failure(step) else IDLE_TRIES):
                yield list(runs[look])


def _is_edit(step: StoredStep) -> bool:
    return step.kind == records.Kind.CALL and step.status != Status.FAILED and verb_of(step.name) is Verb.EDIT


def _are_alike(reading: Reading, tries: Sequence[StoredStep]) -> bool:
    """Whether the tries have the same arguments and result, and are not a wait for something else to finish."""
    last = tries[-1]
    has_failed = is_failure(last)
    if not has_failed and verb_of(last.name) not in (Verb.SHELL, Verb.READ, Verb.SEARCH, Verb.WEB):
        return False
    seen = set()
    for call, body in reading.with_bodies(tries, output=not has_failed):
        line = command_of(call.name, body.content.arguments)
        is_input_to_a_program = verb_of(call.name) is Verb.SHELL and not line
        if is_input_to_a_program or _WAITING.search(line):
            return False
        seen.add((line or repr(body.content.arguments), call.cause if has_failed else body.output))
    return len(seen) == 1


def _time_of_repeats(tries: Sequence[StoredStep]) -> int | None:
    """Return the time from the end of the first try to the end of the last, less any wait for a person."""
    first, last = tries[0], tries[-1]
    if first.work_start_ms is None or last.work_start_ms is None:
        return None
    elapsed = last.work_start_ms + (last.duration_ms or 0) - first.work_start_ms - (first.duration_ms or 0)
    return max(0, elapsed - sum(call.waiting_ms or 0 for call in tries[1:]))
