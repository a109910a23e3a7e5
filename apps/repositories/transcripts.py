"""Reading the new steps of sessions for the commits and pull requests that they made."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from apps.lib import secrets
from apps.repositories.models import OpenedPull, PrintedCommit, ReadSession
from apps.repositories.printed import MAY_SHIP, Pull, opened_by_tool, shipped_by
from apps.sessions.following import follow, outdated
from apps.sessions.models import Body, Session, Step, calls_that
from apps.stores.calls import command_of
from apps.stores.reading.values import as_text, dig
from apps.stores.records import SHELL_OUTPUT, Kind, Status, Verb

VERSION = 1  # Raise it when the same steps would give other rows.
RAN = [Status.OK, Status.FAILED, Status.UNKNOWN, Status.INTERRUPTED, Status.CANCELLED]


@dataclass(slots=True)
class Found:
    commits: list[PrintedCommit] = field(default_factory=list)
    pulls: list[OpenedPull] = field(default_factory=list)


def read_transcripts() -> None:
    follow(ReadSession, f"{VERSION}.{secrets.VERSION}", _read, _write)


def _read(session: Session, since: int) -> Found:
    found = Found()
    new = session.steps.filter(revision__gt=since)
    for step, line, output in _shell_runs(session, since):
        failed = step.status not in ("", Status.OK, Status.UNKNOWN)
        shipped = shipped_by(line, output, failed=failed, cwd=session.cwd)
        for commit in shipped.commits:
            row = PrintedCommit(session=session, step=step, is_scratch=shipped.is_scratch, **commit._asdict())
            found.commits.append(row)
        found.pulls += [_pull_row(session, step, pull) for pull in shipped.pulls]
    for step in new.filter(kind=Kind.CALL, status__in=[Status.OK, Status.UNKNOWN], name__iendswith="request"):
        title = as_text(dig(step.body.content.arguments, "title"))
        pulls = opened_by_tool(step.name, title, step.body.output or "")
        found.pulls += [_pull_row(session, step, pull) for pull in pulls]
    return found


def _shell_runs(session: Session, since: int) -> Iterator[tuple[Step, str, str]]:
    """List the new command lines that may have shipped something, the agent's and the person's, with their output."""
    new = session.steps.filter(revision__gt=since).select_related("body").defer("body__packed_output")
    for step in new.filter(calls_that(Verb.SHELL), status__in=RAN):
        line = command_of(step.name, step.body.content.arguments)
        if MAY_SHIP.search(line):
            yield step, line, step.body.output or ""
    # A person's own line is a step, and its output is the next one. That may be written later, so it gets the row.
    for step in new.filter(kind=Kind.CONTEXT, name=SHELL_OUTPUT):
        typed = Body.objects.filter(step__kind=Kind.COMMAND, step=step.pk - 1).first()
        if typed:
            yield step, typed.content.text.removeprefix("! "), step.body.content.text


def _pull_row(session: Session, step: Step, pull: Pull) -> OpenedPull:
    return OpenedPull(session=session, step=step, title=pull.title, **pull.address._asdict())


def _write(session: Session, since: int, found: Found) -> None:
    outdated(PrintedCommit.objects.filter(session=session), since).delete()
    outdated(OpenedPull.objects.filter(session=session), since).delete()
    PrintedCommit.objects.bulk_create(found.commits)
    OpenedPull.objects.bulk_create(found.pulls)
