"""Reading a session's checks, and the edits that outdate them, from its shell calls."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apps.core.bulk import select_each
from apps.lib.checks import Result, Run, findings_of, runs_of
from apps.outcomes.background import background_id, followers_of, later_result
from apps.outcomes.models import Check, Outcome, ShellEdit
from apps.outcomes.rules import Rules, current_rules
from apps.outcomes.shell_edits import shell_edit_of
from apps.sessions.content import Content
from apps.sessions.following import NEVER, outdated
from apps.sessions.models import Body, Session, Step, calls_that
from apps.stores.calls import Verb, command_of
from apps.stores.records import Status

CALLS_PER_QUERY = 50  # Each may have a huge output.

_NEVER_RAN = (Status.DENIED, Status.CANCELLED)
_STOPPED = (124, 130, 137, 143)  # The exit codes of `timeout`, and of a process that was told to stop.
_SUCCEEDED: dict[str, bool] = {Status.OK: True, Status.FAILED: False}


class Read(NamedTuple):
    checks: list[Check]
    shell_edits: list[ShellEdit]


def read_calls(session: Session, since: int, rules: Rules) -> Read:
    """Read the calls written after a revision, and earlier ones whose result has come since."""
    calls = session.steps.filter(calls_that(Verb.SHELL), revision__gt=since).exclude(status__in=_NEVER_RAN)
    names = dict(calls.values_list("pk", "name"))
    answered = {call.pk: call.name for call in _answered_later(session, since)}
    runs = {}
    read = Read([], [])
    for pk, packed in select_each(Body, "packed_content", list(names | answered)):
        tool = names.get(pk) or answered[pk]
        content = Content.unpacked(packed)
        line = command_of(tool, content.arguments)
        if line and (found := runs_of(line, rules.team)):
            runs[pk] = found
        if pk in names and (edit := shell_edit_of(session, pk, tool, content, runs.get(pk, []))):
            read.shell_edits.append(edit)
    for call in _with_bodies(sorted(runs)):
        read.checks.extend(_checks_of(session, call, runs[call.pk]))
    return read


def store_read(session: Session, since: int, read: Read) -> None:
    """Put what `read_calls` found in place of the rows that it outdates."""
    rows = Check.objects.filter(session=session)
    outdated(rows, since).delete()
    rows.filter(step__in={check.step_id for check in read.checks if check.is_in_background}).delete()
    Check.objects.bulk_create(read.checks)
    outdated(ShellEdit.objects.filter(session=session), since).delete()
    ShellEdit.objects.bulk_create(read.shell_edits)


def current_checks(sessions: Sequence[Session]) -> list[Check]:
    """List these sessions' own checks with their steps, reading any that the job has yet to reach."""
    rules = current_rules()
    read_up_to = dict(Outcome.objects.filter(session__in=sessions, version=rules.version).values_list("pk", "revision"))
    checks = {}
    stored = Check.objects.own().filter(session__in=read_up_to).select_related("step")
    columns = ("session", "kind", "passed", "step__key", "step__summary", "step__at_ms", "step__revision")
    for check in stored.only(*columns):
        if check.step.revision <= read_up_to[check.session_id]:
            checks[check.step_id, check.kind] = check
    for session in sessions:
        since = read_up_to.get(session.pk, NEVER)
        if since == session.revision:
            continue
        unread = read_calls(session, since, rules).checks
        steps = Step.objects.own().in_bulk({check.step_id for check in unread})
        for check in unread:
            if check.step_id in steps:
                check.step = steps[check.step_id]
                checks[check.step_id, check.kind] = check
    return list(checks.values())


def _answered_later(session: Session, since: int) -> Iterator[Step]:
    """Yield the checks in the background about which a new step has something to say."""
    if since == NEVER:
        return
    waiting = Check.objects.filter(session=session, is_in_background=True, step__revision__lte=since)
    for call in _with_bodies(sorted(set(waiting.values_list("step", flat=True)))):
        if any(followers_of(session, call, since)):
            yield call


def _with_bodies(ids: Sequence[int]) -> Iterator[Step]:
    for start in range(0, len(ids), CALLS_PER_QUERY):
        yield from Step.objects.filter(pk__in=ids[start : start + CALLS_PER_QUERY]).select_related("body")


def _checks_of(session: Session, call: Step, runs: Sequence[Run]) -> list[Check]:
    """A check names its step by id, so that the call's output need not stay in memory."""
    is_in_background = bool(background_id(call))
    result = later_result(session, call) if is_in_background else _result_of(call)
    return [
        Check(
            session=session, step_id=call.pk, kind=kind, passed=passed, suites=suites, is_in_background=is_in_background
        )
        for kind, (passed, suites) in findings_of(runs, result).items()
    ]


def _result_of(call: Step) -> Result:
    exit_code = call.body.content.facts.get("Exit code")
    succeeded = exit_code == 0 if isinstance(exit_code, int) else _SUCCEEDED.get(call.status)
    has_ended = call.status not in (Status.UNANSWERED, Status.INTERRUPTED) and exit_code not in _STOPPED
    return Result(call.body.output or "", succeeded, has_ended)
