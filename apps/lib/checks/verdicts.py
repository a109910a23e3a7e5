"""Weighing what a line printed against its exit code, for each check in it. A verdict of None is unknown."""

from collections.abc import Sequence
from typing import NamedTuple

from apps.lib.checks.commands import Purpose, TeamCommand, purpose_of
from apps.lib.checks.kinds import CheckKind
from apps.lib.checks.printed import Printed, read_output
from apps.lib.checks.signs import ANY, Says
from apps.lib.checks.witnesses import echo_of, echoed_success, was_silent, would_show_failure
from apps.lib.shell.flow import Link, flow_of

MAX_COMMANDS = 100  # Of one line. Later ones are not read.
MAX_BANNERS = 10

_HARMLESS = {"cd", "pushd", "popd", "echo", "printf", "set", "source", ".", "true", "sleep", "mkdir", "tail", "head"}
_LISTING_FORMATTERS = ("gofmt", "gofumpt", "goimports")  # They name the files at fault, and succeed all the same.


class Result(NamedTuple):
    output: str
    succeeded: bool | None  # By the line's exit code. None: the store does not say.
    has_ended: bool = True
    is_partial: bool = False  # The output is only what the agent happened to read of it.


class Run(NamedTuple):
    """A command of a line, with what it checks if it is a check."""

    link: Link
    purpose: Purpose | None


class _Check(NamedTuple):
    place: int  # Among the line's commands.
    link: Link
    purpose: Purpose
    kind: CheckKind


def runs_of(line: str, team: Sequence[TeamCommand] = ()) -> list[Run]:
    """List a line's commands, or nothing if none of them can be a check."""
    runs = [Run(link, purpose_of(link.command.words, team)) for link in flow_of(line)[:MAX_COMMANDS]]
    return runs if any(run.purpose for run in runs) else []


def verdicts_of(runs: Sequence[Run], result: Result) -> dict[CheckKind, bool | None]:
    """Give one verdict for each kind of check that a line ran: the worst of its commands of that kind."""
    line = _Line(runs, result)
    found: dict[CheckKind, list[bool | None]] = {}
    stopped_at: dict[int, int] = {}  # By chain, the place of the command that failed.
    for check in line.checks:
        was_skipped = stopped_at.get(check.link.chain, check.place) < check.place
        if was_skipped and check.kind not in line.printed.shown:
            continue
        verdict = line.judge(check)
        found.setdefault(check.kind, []).append(verdict)
        if verdict is False and check.link.gates and not _only_lists(check):
            stopped_at.setdefault(check.link.chain, check.place)
    return {kind: _worst(verdicts) for kind, verdicts in found.items()}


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
        if self._summed_up(check):
            return True
        is_whole = self.has_ended and would_show_failure(check.link, self.printed)
        has_passes = self._says_of(check, Says.PART_PASSED)
        is_logging = has_passes and check.kind is CheckKind.TEST  # Tests that pass may log errors.
        if not is_logging and not self.has_blamed and self._has_trouble(check.kind):
            self.has_blamed = True
            return False
        if has_passes and is_whole:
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
        is_only_of_kind = sum(other.kind is check.kind for other in self.checks) == 1
        if is_only_of_kind and not check.purpose.is_task:
            return True
        return self.has_ended and would_show_failure(check.link, self.printed)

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
        return self._says_of(check, Says.PASSED) or self._says_of(check, Says.PART_PASSED)

    def _has_failed(self, check: _Check) -> bool:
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
