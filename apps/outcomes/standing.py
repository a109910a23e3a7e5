"""Working out how a session stands at its end: its last checks, and whether it edited after them."""

from typing import Any, NamedTuple

from django.db.models import Count, Min

from apps.lib.checks import CheckKind
from apps.outcomes.family import Order, corrections_of, edits_of, family_of, in_a_project, order_in
from apps.outcomes.models import Check, Outcome
from apps.sessions.models import Session

# Where one of these builds, tests that pass later show that the code compiles again.
_COMPILERS = ("go ", "cargo ", "dotnet ", "mvn", "gradle", "swift ")


class LastCheck(NamedTuple):
    kind: str
    passed: bool | None
    step_id: int
    is_before_last_edit: bool


def last_checks_of(outcome: Outcome) -> list[LastCheck]:
    return [LastCheck(*each) for each in outcome.last_checks]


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
    last_checks = _last_checks(family, order, last_edit)
    corrections = corrections_of(session).aggregate(count=Count("pk"), first=Min("pk"))
    knows_corrections = corrections["count"] or session.source.format.records_errors
    return {
        "last_checks": last_checks,
        "checks_failing": any(check.passed is False for check in last_checks),
        "edited_after_check": bool(last_checks) and all(check.is_before_last_edit for check in last_checks),
        "unchecked": bool(last_edit) and not last_checks,
        "last_edit": last_edit[1] if last_edit else None,
        "corrections": corrections["count"] if knows_corrections else None,
        "first_correction": corrections["first"],
    }


def _last_edit(family: list[Session], order: Order) -> tuple[int, int] | None:
    """Return the sort key of the last edit to a project's file."""
    by_id = {each.pk: each for each in family}
    keys = []
    for edit in edits_of(family).values_list("session", "step", "step__at_ms", "path", "other_project", named=True):
        if in_a_project(edit.path, edit.other_project, by_id[edit.session]):
            keys.append(order(edit.step, edit.step__at_ms))
    return max(keys, default=None)


def _last_checks(family: list[Session], order: Order, last_edit: tuple[int, int] | None) -> list[LastCheck]:
    rows = Check.objects.own().filter(session__in=family)
    checks = rows.values_list("kind", "passed", "step", "step__at_ms", "step__command", named=True)
    last: dict[str, LastCheck] = {}
    is_compiling_in_doubt = False
    for check in sorted(checks, key=lambda check: (order(check.step, check.step__at_ms), check.kind)):
        is_before_last_edit = last_edit is not None and order(check.step, check.step__at_ms) < last_edit
        last[check.kind] = LastCheck(check.kind, check.passed, check.step, is_before_last_edit)
        if check.kind == CheckKind.BUILD:
            is_compiler = any(name.startswith(_COMPILERS) for name in check.step__command.split(" + "))
            is_compiling_in_doubt = is_compiler and not check.passed
        elif check.kind == CheckKind.TEST and check.passed and is_compiling_in_doubt:
            last.pop(CheckKind.BUILD, None)
    return [last[kind] for kind in CheckKind if kind in last]
