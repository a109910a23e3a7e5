"""Working out how a session stands at its end: its last checks, and whether it edited after them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Count, Min

from apps.lib.checks import CheckKind, Suite
from apps.outcomes.family import Order, corrections_of, edits_of, family_of, in_a_project, order_in
from apps.outcomes.models import Check, Outcome, ShellEdit
from apps.outcomes.wording import EDITED_AFTER_CHECK, EDITED_AFTER_TESTS
from apps.sessions.models import Session

# Where one of these builds, tests that pass later show that the code compiles again.
_COMPILERS = ("go ", "cargo ", "dotnet ", "mvn", "gradle", "swift ")


class LastCheck(NamedTuple):
    kind: str
    passed: bool | None
    step_id: int
    is_before_last_edit: bool


class _Edit(NamedTuple):
    at: tuple[int, int]  # Its step's sort key.
    step_id: int
    is_after_checks: bool = False  # After those of its own step.

    def follows(self, check_at: tuple[int, int]) -> bool:
        return check_at < self.at or (check_at == self.at and self.is_after_checks)


class _Run(NamedTuple):
    check: LastCheck
    suites: list[Suite]
    is_by_compiler: bool

    def answers(self, earlier: "_Run") -> bool:
        """Whether this run has the say on what an earlier one checked."""
        if self.check.kind != earlier.check.kind:
            return self.check.kind == CheckKind.TEST and bool(self.check.passed) and earlier.is_by_compiler
        return any(ours.answers(theirs) for ours in self.suites for theirs in earlier.suites)


def last_checks_of(outcome: Outcome) -> list[LastCheck]:
    return [LastCheck(*each) for each in outcome.last_checks]


def outdated_words(outcome: Outcome) -> str:
    """Say what the last edit came after, for a session that is `edited_after_check`."""
    if all(check.is_before_last_edit for check in last_checks_of(outcome)):
        return EDITED_AFTER_CHECK
    return EDITED_AFTER_TESTS


def refresh_standing(session: Session) -> None:
    """Work out a session's outcome from its stored checks, and that of each session above it."""
    while True:
        Outcome.objects.filter(session=session).update(**_standing(session))
        if not session.parent:
            return
        session = session.parent


def _standing(session: Session) -> dict[str, Any]:
    family = family_of(session)
    order = order_in(family)
    last_edit = _last_edit(family, order)
    runs = list(_runs(family, order, last_edit))
    last_checks = _last_checks(runs)
    corrections = corrections_of(session).aggregate(count=Count("pk"), first=Min("pk"))
    knows_corrections = corrections["count"] or session.source.format.records_errors
    return {
        "last_checks": last_checks,
        "checks_failing": any(check.passed is False for check in last_checks),
        "edited_after_check": _is_outdated(runs),
        "unchecked": bool(last_edit) and not last_checks,
        "last_edit": last_edit.step_id if last_edit else None,
        "corrections": corrections["count"] if knows_corrections else None,
        "first_correction": corrections["first"],
    }


def _is_outdated(runs: list[_Run]) -> bool:
    """Whether an edit came after the last tests or, where none ran, after every check."""
    tests = [run for run in runs if run.check.kind == CheckKind.TEST]
    return bool(runs) and (tests or runs)[-1].check.is_before_last_edit


def _last_edit(family: list[Session], order: Order) -> _Edit | None:
    """Find the last edit to a project's file."""
    by_id = {each.pk: each for each in family}
    edits = []
    for edit in edits_of(family).values_list("session", "step", "step__at_ms", "path", "other_project", named=True):
        if in_a_project(edit.path, edit.other_project, by_id[edit.session]):
            edits.append(_Edit(order(edit.step, edit.step__at_ms), edit.step))
    by_shell = ShellEdit.objects.own().filter(session__in=family)
    for step_id, at_ms, is_after_checks in by_shell.values_list("step", "step__at_ms", "is_after_checks"):
        edits.append(_Edit(order(step_id, at_ms), step_id, is_after_checks))
    return max(edits, default=None)


def _last_checks(runs: list[_Run]) -> list[LastCheck]:
    """Give for each kind its latest failure that no later run has answered, or else its last run."""
    last: dict[str, _Run] = {}
    failures: list[_Run] = []
    for run in runs:
        failures = [failure for failure in failures if not run.answers(failure)]
        if run.check.passed is False:
            failures.append(run)
        build = last.get(CheckKind.BUILD)
        if build and not build.check.passed and run.answers(build):
            del last[CheckKind.BUILD]
        last[run.check.kind] = run
    for failure in failures:
        last[failure.check.kind] = failure
    return [last[kind].check for kind in CheckKind if kind in last]


def _runs(family: list[Session], order: Order, last_edit: _Edit | None) -> Iterator[_Run]:
    """Yield a family's checks in the order in which they ran."""
    checks = Check.objects.own().filter(session__in=family)
    rows = checks.values_list("kind", "passed", "suites", "step", "step__at_ms", "step__command", named=True)
    for row in sorted(rows, key=lambda row: (order(row.step, row.step__at_ms), row.kind)):
        is_before_last_edit = last_edit is not None and last_edit.follows(order(row.step, row.step__at_ms))
        names_a_compiler = any(name.startswith(_COMPILERS) for name in row.step__command.split(" + "))
        yield _Run(
            LastCheck(row.kind, row.passed, row.step, is_before_last_edit),
            [Suite(*each) for each in row.suites],
            is_by_compiler=row.kind == CheckKind.BUILD and names_a_compiler,
        )
