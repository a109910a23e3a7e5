"""Finding the call that worked after a failure, and what was spent until then."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from apps.findings.detectors.mistakes import Failure, Remedy
from apps.findings.detectors.same_work import Scope, checks_as_much, has_same_object, scopes_of
from apps.findings.detectors.wording import LOOKS, commands_in
from apps.ingest.steps import StoredStep
from apps.sessions.ids import number_of
from apps.stores.calls import Verb, verb_of
from apps.stores.records import PROMPT_KINDS, Kind, Status
from apps.usage.models import Request

MAX_STEPS = 120  # What works later than this is other work.
NEAR_CALLS = 4  # Within so many, a different command can be the one that was meant.
MAX_GAP_MS = 10 * 60_000  # A longer silence between two steps is a person's absence.

_TASK = re.compile(r"(?:g?make|just|task|mise|rake|tox|nox|npm|pnpm|yarn|bun|turbo|nx|hatch|pre-commit)\b|\S+\.sh$")
_CHECKING = re.compile(r"test|spec|lint|check|build|ci\b|vet|verify|clippy|ruff|tsc|mypy|jest|mocha|tox|nox|make$")
# A shell line that changes files in place, or runs a script that is written out in it.
_EDITING_LINE = re.compile(r"\b(?:sed|perl) -\w*i|\b(?:cat|tee|python3?|node)\b.*<<|\bapply_patch\b|\bgit apply\b")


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

    def remedy_of(self, failure: Failure, until_recovery: Sequence[StoredStep]) -> Remedy:
        start = self._places[failure.step.id]
        if not until_recovery:
            return Remedy.MIXED if any(map(_may_edit, self.steps[start + 1 : start + MAX_STEPS])) else Remedy.UNKNOWN
        between = until_recovery[1:-1]
        others = {step.command for step in between if not _may_edit(step)} - {"", failure.step.command}
        ran_more = until_recovery[-1].summary != failure.step.summary or not all(map(LOOKS.fullmatch, others))
        if any(map(_may_edit, until_recovery[1:])):
            return Remedy.MIXED if ran_more else Remedy.EDITS
        return Remedy.COMMAND if ran_more else Remedy.RETRY

    def cost_of(self, steps: Sequence[StoredStep]) -> int | None:
        """Add up the requests that followed the first of these steps, in its turn."""
        numbers = {step.request_number for step in _in_one_turn(steps)} - {steps[0].request_number}
        costs = [self._costs[number] for number in numbers if number in self._costs]
        return sum(costs) if costs else None

    def _makes_good(self, call: StoredStep, failure: Failure, command: str) -> bool:
        if failure.checks & self.passed_checks.get(call.id, set()):
            return any(_redoes(call, name, failure) for name in commands_in(call) if _may_be_one_check(name, command))
        if not self._worked(call):
            return False
        if command:
            return command in commands_in(call) and _redoes(call, command, failure)
        if verb_of(call.name) is Verb.EDIT:
            return call.summary == failure.step.summary
        return call.name == failure.step.name

    def _stands_in(self, call: StoredStep, failure: Failure) -> bool:
        """Whether a call is another way to the same end, as `pnpm install` is after `npm install`."""
        if not self._worked(call) or not call.command or LOOKS.fullmatch(call.command):
            return False
        purpose = _purpose(failure.command)
        return any(purpose & _purpose(name) and _redoes(call, name, failure) for name in commands_in(call))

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


def _redoes(call: StoredStep, name: str, failure: Failure) -> bool:
    """Whether one of a call's commands is pointed at what the failed one was. Only a call's first line is known."""
    if LOOKS.fullmatch(name):
        return True  # After a wrong guess, the right path is another one.
    failed = scopes_of(failure.step.summary).get(failure.command, [Scope()])[0]
    scopes = scopes_of(call.summary).get(name, [Scope()])
    if failure.checks or "test" in name:
        return any(checks_as_much(scope, failed, failure.cause) for scope in scopes)
    return any(has_same_object(scope, failed) for scope in scopes)


def _may_be_one_check(name: str, failed_name: str) -> bool:
    """Whether two commands can run the same check. `go vet` says nothing of `golangci-lint`, but `make lint` may."""
    if name == failed_name:
        return True
    return _CHECKING.search(name) is not None and any(map(_TASK.match, (name, failed_name)))


def _may_edit(step: StoredStep) -> bool:
    if step.kind != Kind.CALL:
        return False
    return verb_of(step.name) in (Verb.EDIT, Verb.SUBAGENT) or bool(step.command and _EDITING_LINE.search(step.summary))


def _in_one_turn(steps: Sequence[StoredStep]) -> list[StoredStep]:
    return list(takewhile(lambda step: step.kind not in PROMPT_KINDS, steps))


def _purpose(command: str) -> set[str]:
    """Return the words that say what a command is for: its subcommand's, or else its program's."""
    program, _, subcommand = command.removesuffix(" run").partition(" ")
    return set(re.findall(r"[a-z]{3,}", subcommand or program)) - {"run"}
