"""Recurring failures: the calls that failed for a reason worth naming, each with what worked afterwards.

It gives all of a session's sightings each time, since a new step can be an old failure's recovery. Only new steps'
text is unpacked.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from apps.findings.detectors import shapes
from apps.findings.detectors.mistakes import Failure, Remedy, mistakes_of, setup_mistake
from apps.findings.detectors.recovery import Course, time_of
from apps.findings.detectors.wording import LOOKS
from apps.findings.examining import Detector, Reading, Sighting
from apps.findings.models import Kind, Occurrence
from apps.ingest.steps import StoredStep
from apps.lib.causes import cause_of
from apps.lib.text import safe_text
from apps.outcomes.reading import current_checks
from apps.outcomes.rules import current_rules
from apps.sessions.models import Session
from apps.stores import records
from apps.stores.records import Status

NAME = "failures"
VERSION = 1  # Raise it when the same steps give other sightings.
ARROW = " → "  # In a detail, between what was run and the cause.
SHORT_OUTPUT = 1_500  # Characters. In a longer output of a call that succeeded, an error is more likely quoted.

_SHOWS_A_LOG = re.compile(r"\blogs?\b|journalctl|dmesg|\b(?:gh|glab) (?:run|pr|mr|issue|ci) (?:view|trace|diff)")

Checks = dict[int, set[str]]  # Kinds, by the id of their step.


def find(reading: Reading) -> Iterator[Sighting]:
    failed_checks, passed_checks = _checks(reading)
    failures = list(_failures(reading, failed_checks))
    failed = {failure.step.id for failure in failures} | set(failed_checks)
    course = Course(reading.session.pk, reading.steps, failed, passed_checks)
    counted_until: dict[str, int] = {}  # By key, so that tries before one recovery are not paid for twice.
    for failure in failures:
        steps = course.until_recovery(failure)
        for mistake in mistakes_of(failure, reading.session, course.remedy_of(failure, steps)):
            is_first_try = bool(steps) and failure.step.id > counted_until.get(mistake.key, 0)
            if is_first_try:
                counted_until[mistake.key] = steps[-1].id
            yield Sighting(
                Kind.FAILURE,
                mistake.key,
                failure.step,
                mistake.title,
                _detail(failure),
                recovery_step_id=steps[-1].id if steps else None,
                lost_ms=time_of(steps) if is_first_try else None,
                lost_microdollars=course.cost_of(steps) if is_first_try else None,
            )


def _checks(reading: Reading) -> tuple[Checks, Checks]:
    """Return the checks that failed, and those that passed."""
    failed: Checks = defaultdict(set)
    passed: Checks = defaultdict(set)
    for check in current_checks([reading.session]):
        if check.passed:
            passed[check.step_id].add(check.kind)
        elif check.passed is False:
            failed[check.step_id].add(check.kind)
    return failed, passed


def _failures(reading: Reading, failed_checks: Checks) -> Iterator[Failure]:
    hidden = _hidden_causes(reading, failed_checks)
    for step in reading.steps:
        cause = step.cause or hidden.get(step.id, "")
        checks = frozenset(failed_checks.get(step.id, ()))
        if step.kind == records.Kind.CALL and (cause or checks):
            yield Failure(step, cause, checks)


def _hidden_causes(reading: Reading, failed_checks: Mapping[int, object]) -> dict[int, str]:
    """Find the causes of calls that failed and still ended well, as `make lint | tail` does.

    An old step's cause is in its occurrence. A failed check that gave none is read again.
    """
    stored = Occurrence.objects.filter(session=reading.session, detector=NAME, step__revision__lte=reading.since)
    causes = {step_id: detail.partition(ARROW)[2] for step_id, detail in stored.values_list("step", "detail")}
    new_ids = {step.id for step in reading.new_steps}
    unread = new_ids | (failed_checks.keys() - causes.keys())
    returned = [step for step in reading.steps if step.id in unread and step.status in (Status.OK, Status.UNKNOWN)]
    suspects = [step for step in returned if step.id in failed_checks or _may_hide_a_failure(step)]
    for step, body in reading.with_bodies(suspects, output=True):
        output = body.output or ""
        if step.id in failed_checks:
            causes[step.id] = safe_text(cause_of(output))
        elif len(output) <= SHORT_OUTPUT:
            cause = safe_text(cause_of(output))
            if _shows_a_failure(Failure(step, cause), reading.session):
                causes[step.id] = cause
    return causes


def _shows_a_failure(failure: Failure, session: Session) -> bool:
    """Whether the output of a call that ended well has an error of its own, and one that counts whatever follows."""
    if setup_mistake(failure, session):
        return True
    if not shapes.STATED_ERROR.match(failure.cause) or _SHOWS_A_LOG.search(failure.step.summary):
        return False
    return bool(mistakes_of(failure, session, Remedy.EDITS))


def _may_hide_a_failure(step: StoredStep) -> bool:
    if not step.command or LOOKS.fullmatch(step.command):
        return False
    return step.status == Status.UNKNOWN or "|" in step.summary or ";" in step.summary


def _detail(failure: Failure) -> str:
    ran = (failure.step.summary or failure.step.name).replace(ARROW.strip(), "->")
    return f"{ran}{ARROW}{failure.cause}" if failure.cause else ran


DETECTOR = Detector(NAME, lambda: f"{VERSION}.{current_rules().version}", find, is_whole=True)
