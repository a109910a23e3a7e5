"""Weighing what a line printed against its exit code, for each check in it. A verdict of None is unknown."""

from collections.abc import Sequence
from typing import NamedTuple

from apps.lib.checks.commands import Purpose
from apps.lib.checks.filters import keeps_earlier_failures, would_show_failure
from apps.lib.checks.kinds import CheckKind
from apps.lib.checks.printed import Printed, read_output
from apps.lib.checks.runs import Run, runs_of
from apps.lib.checks.signs import ANY, Says
from apps.lib.checks.suites import Suite, suite_of
from apps.lib.checks.witnesses import echo_of, echoed_success, has_too_many_warnings, may_have_been_killed, was_silent
from apps.lib.shell.flow import Link

MAX_BANNERS = 10

_HARMLESS = {"cd", "pushd", "popd", "echo", "printf", "set", "source", ".", "true", "sleep", "mkdir", "tail", "head"}
_ONE_TASK_AT_A_TIME = ("make", "gmake", "just", "task", "rake", "mage", "mvn", "mvnw", "gradle", "gradlew")
_LISTING_FORMATTERS = ("gofmt", "gofumpt", "goimports")  # They name the files at fault, and succeed all the same.


class Result(NamedTuple):
    output: str
    succeeded: bool | None  # By the line's exit code. None: the store does not say.
    has_ended: bool = True
    is_partial: bool = False  # The output is only what the agent happened to read of it.


class Finding(NamedTuple):
    """How one kind of check went in a line."""

    passed: bool | None
    suites: list[Suite]  # Of the commands that have this verdict.


class _Check(NamedTuple):
    place: int  # Among the line's commands.
    link: Link
    purpose: Purpose
    kind: CheckKind


def findings_of(runs: Sequence[Run], result: Result) -> dict[CheckKind, Finding]:
    """Give one verdict for each kind of check that a line ran: the worst of its commands of that kind."""
    line = _Line(runs, result)
    judged: dict[CheckKind, list[tuple[_Check, bool | None]]] = {}
    failures: list[_Check] = []
    for check in line.checks:
        if check.kind not in line.printed.shown and any(line.stops(failure, check) for failure in failures):
            continue
        verdict = line.judge(check)
        judged.setdefault(check.kind, []).append((check, verdict))
        if verdict is False:
            failures.append(check)
    findings = {}
    for kind, checks in judged.items():
        worst = _worst([verdict for _, verdict in checks])
        purposes = dict.fromkeys(check.purpose for check, verdict in checks if verdict is worst)
        findings[kind] = Finding(worst, [suite_of(purpose, kind, line.printed.lines) for purpose in purposes])
    return findings


def verdicts_of(runs: Sequence[Run], result: Result) -> dict[CheckKind, bool | None]:
    return {kind: finding.passed for kind, finding in findings_of(runs, result).items()}


class _Line:
    def __init__(self, runs: Sequence[Run], result: Result) -> None:
        self.links = [run.link for run in runs]
        self.printed = read_output(result.output, set(map(echo_of, self.links)))
        self.printed.is_cut |= result.is_partial
        self.has_ended = result.has_ended and not self.printed.timed_out
        self.succeeded = result.succeeded if self.has_ended else None
        self.checks = _checks_of(runs, self.printed)
        self.reached = self._last_reached()
        self.has_blamed = False  # A failure that names no kind of check is blamed on one check only.

    def stops(self, failure: _Check, later: _Check) -> bool:
        """Whether a check that failed kept a later one from running."""
        if failure.place == later.place:
            command = failure.link.command
            goes_on = any(word.startswith(("-k", "-j", "--keep-going", "--continue")) for word in command.words)
            return command.program in _ONE_TASK_AT_A_TIME and not goes_on and self._has_failed(failure)
        return failure.link.chain == later.link.chain and failure.link.gates and not _only_lists(failure)

    def judge(self, check: _Check) -> bool | None:
        is_own_success = check.link.decides and self.succeeded and not check.purpose.is_task
        if is_own_success and self._summed_up(check):  # Any word of failure is from a log, or from another command.
            return True
        if self._has_failed(check):
            return False
        if _only_lists(check) and any(line.endswith(".go") and " " not in line for line in self.printed.lines):
            return False if self._is_alone(check) else None
        if check.link.is_detached or self.printed.missed_folder:
            return self._summed_up(check) or None
        by_exit_code = self._by_exit_code(check)
        if by_exit_code is not None and not (by_exit_code and self._only_task_failed(check)):
            return by_exit_code
        return self._by_output(check)

    def _by_exit_code(self, check: _Check) -> bool | None:
        link = check.link
        if link.decides and self.succeeded:
            return True
        if link.gates and self.reached.get(link.chain, -1) > check.place:
            return True
        echoed = echoed_success(link, self.links[check.place + 1 :], self.printed)
        if echoed or (echoed is False and self._is_only_suspect(check)):
            return echoed
        if link.decides and self.succeeded is False and self._is_only_suspect(check):
            return False
        return None

    def _by_output(self, check: _Check) -> bool | None:
        if self._only_task_failed(check):
            return False
        if self.printed.says(Says.STOPPED, check.kind):
            return None
        if self._is_to_blame(check):
            self.has_blamed = True
            return False
        if self._summed_up(check):
            return True
        is_whole = self._shows_its_end(check) and not may_have_been_killed(check.link)
        if is_whole and self._has_parts_that_passed(check):
            return True
        is_silent = self._is_quiet(check) and was_silent(self.links, check.place, self.printed)
        if is_silent and is_whole and self.succeeded is not False:
            return True
        return None

    def _is_quiet(self, check: _Check) -> bool:
        """Whether its tool says nothing when all is well. A task's tool is known from the runner's banner."""
        if not check.purpose.is_task or not self.printed.announced:
            return check.purpose.is_quiet
        purposes = [run.purpose for line in self.printed.announced[-MAX_BANNERS:] for run in runs_of(line)]
        tools = [purpose for purpose in purposes if purpose and not purpose.is_task]
        return len(self.checks) == 1 and bool(tools) and all(purpose.is_quiet for purpose in tools)

    def _summed_up(self, check: _Check) -> bool:
        """Whether it printed a summary with no failure. A task may have gone on to another tool, out of sight."""
        if not self._says_of(check, Says.PASSED):
            return False
        if self._runs_once(check) and not check.purpose.is_task:
            return True
        return self._shows_its_end(check) and self._has_a_pass_for_each(check.kind)

    def _has_parts_that_passed(self, check: _Check) -> bool:
        if self._says_of(check, Says.PART_PASSED):
            return True
        return self._says_of(check, Says.LONE_PASS) and keeps_earlier_failures(check.link.filters, self.printed)

    def _has_a_pass_for_each(self, kind: CheckKind) -> bool:
        """Whether there are enough passes for all the tools of a kind that print one."""
        tools = [check for check in self.checks if check.kind is kind and check.purpose.tool]
        return self.printed.passes_of(kind) >= sum(not check.purpose.is_quiet for check in tools)

    def _runs_once(self, check: _Check) -> bool:
        """Whether no other run in the line prints the results of its kind."""
        return not check.link.is_repeated and sum(other.kind is check.kind for other in self.checks) == 1

    def _shows_its_end(self, check: _Check) -> bool:
        """Whether the closing lines are in view: in a loop, those of every round."""
        if check.link.is_repeated:
            after_the_loop = [link.command for link in self.links if not link.is_repeated]
            filters = [command for command in check.link.filters if command in after_the_loop]
            if not keeps_earlier_failures(filters, self.printed):
                return False
        return self.has_ended and would_show_failure(check.link, self.printed)

    def _is_to_blame(self, check: _Check) -> bool:
        """Whether trouble in the output is this check's, whatever passes stand beside it."""
        if self.printed.says(Says.TROUBLE, check.kind):
            return True
        if self.has_blamed:
            return False
        if self.printed.has_fault_of(check.kind):
            return True
        is_logging = check.kind is CheckKind.TEST and self._has_passes(check)  # Tests that pass may log errors.
        has_own_summary = self._summed_up(check) and (self._runs_once(check) or not check.purpose.is_quiet)
        return not (is_logging or has_own_summary) and self._has_trouble(check.kind)

    def _says_of(self, check: _Check, what: Says) -> bool:
        """Whether a sign is this check's. One that several kinds print counts for the first check that can."""
        if self.printed.says(what, check.kind):
            return True
        first = next((other for other in self.checks if self.printed.may_say(what, other.kind)), None)
        return first is not None and first.place == check.place and self.printed.may_say(what, check.kind)

    def _has_trouble(self, kind: CheckKind) -> bool:
        if self.printed.may_say(Says.TROUBLE, kind) or (Says.FAILED, ANY) in self.printed.signs:
            return True
        # A build may stop at a type error, and tests at a build's.
        others = set(CheckKind) - {check.kind for check in self.checks}
        return any(self.printed.says(Says.FAILED, other) for other in others)

    def _only_task_failed(self, check: _Check) -> bool:
        """Whether a runner reported a failure, and this is the line's one task and its one check."""
        is_only_check = len(self.checks) == 1 and self._is_alone(check)
        return is_only_check and check.purpose.is_task and (Says.FAILED, ANY) in self.printed.signs

    def _is_alone(self, check: _Check) -> bool:
        """Whether the line's other commands only lead up to this one, or filter its output."""
        ours = [check.link.command, *check.link.filters]
        return all(link.command in ours or link.command.program in _HARMLESS for link in self.links)

    def _is_only_suspect(self, check: _Check) -> bool:
        """Whether no other command of its chain can have been the one that failed."""
        start = self.reached.get(check.link.chain, 0)
        passed = {other.place for other in self.checks if other is not check and self._has_passes(other)}
        for place, link in enumerate(self.links[start:], start):
            is_rival = place != check.place and link.chain == check.link.chain and link.gates
            if is_rival and place not in passed and link.command.program not in _HARMLESS:
                return False
        siblings = [other for other in self.checks if other.place == check.place and other is not check]
        return not siblings or not (self._has_passes(check) or any(map(self._has_failed, siblings)))

    def _has_passes(self, check: _Check) -> bool:
        return any(self._says_of(check, what) for what in (Says.PASSED, Says.PART_PASSED, Says.LONE_PASS))

    def _has_failed(self, check: _Check) -> bool:
        if self.printed.says(Says.FAILED_OR_LOGGED, check.kind) and not self._summed_up(check):
            return True
        if check.kind is CheckKind.LINT and has_too_many_warnings(check.link, self.printed):
            return True
        return self.printed.says(Says.FAILED, check.kind)

    def _last_reached(self) -> dict[int, int]:
        """Find in each chain the last command that must have started, since the output has its words."""
        lines = set(self.printed.lines)
        places = [place for place, link in enumerate(self.links) if echo_of(link) in lines]
        for kind in self.printed.shown:
            places += [check.place for check in self.checks if check.kind is kind][:1]
        return {self.links[place].chain: place for place in sorted(places)}


def _checks_of(runs: Sequence[Run], printed: Printed) -> list[_Check]:
    named = {kind for run in runs if run.purpose for kind in run.purpose.kinds}
    unclaimed = [kind for kind in CheckKind if kind in printed.shown and kind not in named]
    open_places = [place for place, run in enumerate(runs) if run.purpose and run.purpose.is_open]
    checks = []
    for place, (link, purpose) in enumerate(runs):
        if not purpose:
            continue
        kinds = list(purpose.kinds)
        if place in open_places[-1:]:
            kinds += unclaimed
        if not kinds and purpose.fallback:
            kinds = [purpose.fallback]
        checks += [_Check(place, link, purpose, kind) for kind in kinds]
    return checks


def _only_lists(check: _Check) -> bool:
    return check.link.command.program in _LISTING_FORMATTERS


def _worst(verdicts: Sequence[bool | None]) -> bool | None:
    if False in verdicts:
        return False
    return None if None in verdicts else True
