"""Finding the call that worked after a failure, and what was spent until then."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from apps.findings.detectors.mistakes import Failure
from apps.findings.detectors.wording import LOOKS, commands_in
from apps.ingest.steps import StoredStep
from apps.sessions.ids import number_of
from apps.stores.calls import Verb, verb_of
from apps.stores.records import PROMPT_KINDS, Kind, Status
from apps.usage.models import Request

MAX_STEPS = 120  # What works later than this is other work.
NEAR_CALLS = 4  # Within so many, a different command can be the one that was meant.
MAX_GAP_MS = 10 * 60_000  # A longer silence between two steps is a person's absence.


@dataclass(frozen=True)
class Course:
    """A session's steps, with how each check went."""

    session_id: int
    steps: Sequence[StoredStep]
    failed: Set[int]  # The calls that failed, whatever their status says.
    passed_checks: Mapping[int, Set[str]]

    def until_recovery(self, failure: Failure) -> Sequence[StoredStep]:
        """Return the steps from a failure to the call that worked, or none if no call did."""
        start = self._places[failure.step.id]
        steps = self.steps[start : start + MAX_STEPS]
        calls = [step for step in steps[1:] if step.kind == Kind.CALL and step.depth == failure.step.depth]
        command = failure.command
        found = next((call for call in calls if self._makes_good(call, failure, command)), None)
        if not found and command:
            found = next((call for call in calls[:NEAR_CALLS] if self._stands_in(call, failure)), None)
        return steps[: self._places[found.id] - start + 1] if found else []

    def is_ordinary_work(self, failure: Failure, until_recovery: Sequence[StoredStep]) -> bool:
        """Whether a failure was dealt with in the code, and not by running something else."""
        if not failure.is_in_the_code:
            return bool(until_recovery) and _took_only_edits(until_recovery)
        if until_recovery and until_recovery[-1].summary == failure.step.summary:
            return True
        start = self._places[failure.step.id]
        return any(map(_is_edit, until_recovery or self.steps[start : start + MAX_STEPS]))

    def cost_of(self, steps: Sequence[StoredStep]) -> int | None:
        """Add up the requests that followed the first of these steps, in its turn."""
        numbers = {step.request_number for step in _in_one_turn(steps)} - {steps[0].request_number}
        costs = [self._costs[number] for number in numbers if number in self._costs]
        return sum(costs) if costs else None

    def _makes_good(self, call: StoredStep, failure: Failure, command: str) -> bool:
        if failure.checks & self.passed_checks.get(call.id, set()):
            return True
        if not self._worked(call):
            return False
        if command:
            return command in commands_in(call)
        if verb_of(call.name) is Verb.EDIT:
            return call.summary == failure.step.summary
        return call.name == failure.step.name

    def _stands_in(self, call: StoredStep, failure: Failure) -> bool:
        """Whether a call is another way to the same end, as `pnpm install` is after `npm install`."""
        if not self._worked(call) or not call.command or LOOKS.fullmatch(call.command):
            return False
        return bool(_words(call) & _words(failure.step))

    def _worked(self, call: StoredStep) -> bool:
        return call.status in (Status.OK, Status.UNKNOWN) and call.id not in self.failed

    @cached_property
    def _places(self) -> dict[int, int]:
        return {step.id: place for place, step in enumerate(self.steps)}

    @cached_property
    def _costs(self) -> dict[int | None, int]:
        requests = Request.objects.of(self.session_id).filter(inherited=False)
        rows = requests.values_list("pk", "recorded_cost_microdollars", "estimated_cost_microdollars")
        costs: dict[int | None, int] = {}
        for pk, recorded, estimated in rows:
            cost = estimated if recorded is None else recorded
            if cost is not None:
                costs[number_of(pk)] = cost
        return costs


def time_of(steps: Sequence[StoredStep]) -> int | None:
    """Add up the time from the first of these steps to the start of the last, in its turn and without waiting."""
    gaps = []
    for step, following in pairwise(_in_one_turn(steps)):
        if step.work_start_ms and following.at_ms:
            longest = MAX_GAP_MS + (step.duration_ms or 0)
            gaps.append(min(max(following.at_ms - step.work_start_ms, 0), longest))
    return sum(gaps) if gaps else None


def _took_only_edits(steps: Sequence[StoredStep]) -> bool:
    """Whether all that lies between a failure and its recovery is reading, editing and trying again."""
    between = [step for step in steps[1:-1] if step.kind == Kind.CALL]
    others = {step.command for step in between} - {"", steps[0].command}
    has_edit = any(map(_is_edit, between))
    return has_edit and steps[0].summary == steps[-1].summary and all(map(LOOKS.fullmatch, others))


def _is_edit(step: StoredStep) -> bool:
    return step.kind == Kind.CALL and verb_of(step.name) is Verb.EDIT


def _in_one_turn(steps: Sequence[StoredStep]) -> list[StoredStep]:
    return list(takewhile(lambda step: step.kind not in PROMPT_KINDS, steps))


def _words(call: StoredStep) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", call.command)) - {"run"}
