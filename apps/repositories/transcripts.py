"""Reading the new steps of sessions for the commits and pull requests that they made, and the lines that they wrote."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial

from django.db.models import Q

from apps.lib import secrets
from apps.repositories import lines
from apps.repositories.models import Commit, Link, OpenedPull, PrintedCommit, ReadSession, Repository, Written
from apps.repositories.printed import MAY_SHIP, Made, Pull, named_by_subagent, opened_by_tool, shipped_by
from apps.repositories.relinking import relink_after
from apps.sessions.following import NEVER, follow, outdated
from apps.sessions.models import Body, Session, Step, calls_that
from apps.stores.calls import command_of, verb_of
from apps.stores.reading.values import as_text, dig
from apps.stores.records import SHELL_OUTPUT, Kind, Status, Verb

VERSION = f"2.{secrets.VERSION}"  # Raise the first number when the same steps would give other rows.
EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
LATEST = datetime(3000, 1, 1, tzinfo=UTC)
LONGEST_CALL_MS = 7 * 24 * 3_600_000
WORKED = (Status.OK, Status.UNKNOWN)
BROKE_OFF = (Status.FAILED, Status.INTERRUPTED, Status.CANCELLED)


@dataclass(slots=True)
class Found:
    since: int  # The revision after which steps were read.
    inherited_steps: int
    commits: list[PrintedCommit] = field(default_factory=list)
    pulls: list[OpenedPull] = field(default_factory=list)
    written: list[Written] = field(default_factory=list)


def read_transcripts() -> None:
    """Lines are of use only with a repository, so the first one that is added has every session read again."""
    with_lines = Repository.objects.exists()
    version = f"{VERSION} with lines" if with_lines else VERSION
    follow(ReadSession, version, partial(_read, with_lines=with_lines), _write)


def _read(session: Session, since: int, *, with_lines: bool) -> Found:
    inherited_before = ReadSession.objects.filter(pk=session.pk).values_list("inherited_steps", flat=True).first()
    inherited = session.steps.filter(inherited=True).count() if session.shares_history else 0
    found = Found(since if inherited == inherited_before else NEVER, inherited)
    new = session.steps.filter(revision__gt=found.since).select_related("body").defer("body__packed_output")
    may_count = calls_that(Verb.SHELL, Verb.EDIT, Verb.SUBAGENT) | Q(kind=Kind.CALL, name__iendswith="request")
    for step in new.filter(may_count).exclude(status=Status.DENIED).iterator():
        _note_call(found, session, step)
        if with_lines:
            found.written += _written_rows(session, step)
    # A person's own line is a step, and its output is the next one. That may be written later, so it gets the row.
    for step in new.filter(kind=Kind.CONTEXT, name=SHELL_OUTPUT):
        typed = Body.objects.filter(step__kind=Kind.COMMAND, step=step.pk - 1).first()
        if typed:
            _note_run(found, session, step, typed.content.text.removeprefix("! "), step.body.content.text)
    return found


def _note_call(found: Found, session: Session, step: Step) -> None:
    arguments = step.body.content.arguments
    line = command_of(step.name, arguments)
    if MAY_SHIP.search(line):
        _note_run(found, session, step, line, step.body.output or "")
    elif verb_of(step.name) is Verb.SUBAGENT:
        for commit in named_by_subagent(step.body.output or ""):
            found.commits.append(_commit_row(session, step, commit, needs_proof=True))
    elif step.name.lower().endswith("request") and step.status in WORKED:
        pulls = opened_by_tool(step.name, as_text(dig(arguments, "title")), step.body.output or "")
        found.pulls += [_pull_row(session, step, pull) for pull in pulls]


def _note_run(found: Found, session: Session, step: Step, line: str, output: str) -> None:
    shipped = shipped_by(line, output, failed=step.status in BROKE_OFF, cwd=session.cwd)
    needs_proof = shipped.is_doubtful or step.status == Status.UNANSWERED
    found.commits += [_commit_row(session, step, commit, needs_proof=needs_proof) for commit in shipped.commits]
    if shipped.undoes:
        found.commits.append(_commit_row(session, step, Made("", "", undoes=shipped.undoes), needs_proof=True))
    found.pulls += [_pull_row(session, step, pull) for pull in shipped.pulls]


def _commit_row(session: Session, step: Step, commit: Made, *, needs_proof: bool) -> PrintedCommit:
    began_at = _time_of(session, step)
    took_ms = (step.waiting_ms or 0) + (step.duration_ms or 0)
    ended_at = began_at + timedelta(milliseconds=min(took_ms, LONGEST_CALL_MS))
    if not step.at:
        ended_at = max(began_at, min(session.active_at, LATEST))
    return PrintedCommit(
        session=session,
        step_id=step.pk,
        began_at=began_at,
        ended_at=ended_at,
        needs_proof=needs_proof,
        **commit._asdict(),
    )


def _pull_row(session: Session, step: Step, pull: Pull) -> OpenedPull:
    return OpenedPull(session=session, step_id=step.pk, title=pull.title, **pull.address._asdict())


def _written_rows(session: Session, step: Step) -> Iterator[Written]:
    # A script often writes its files and then fails in the tests that it runs.
    if step.status not in WORKED and not step.command:
        return
    for path, hashes in lines.written_by(step.name, step.body.content):
        if hashes:
            yield Written(
                session=session,
                step_id=step.pk,
                name=lines.name_key(path),
                path=session.file_path(path),
                at=_time_of(session, step),
                hashes=lines.packed(hashes),
            )


def _time_of(session: Session, step: Step) -> datetime:
    """Return when a step was taken, as near as the store says. A damaged time is kept within what can be added to."""
    at = step.at or session.started_at or session.active_at
    return min(max(at, EARLIEST), LATEST)


def _write(session: Session, _: int, found: Found) -> None:
    # A rewritten step may no longer be the evidence that it was, and its id may now be another step's.
    stale = 0
    for model in (PrintedCommit, OpenedPull, Written):
        stale += outdated(model.objects.filter(session=session), found.since).count()
    if stale:
        links = Link.objects.filter(Q(step_session=session) | Q(session__in=[session.pk, session.parent_id]))
        Commit.objects.filter(pk__in=links.values("commit")).update(is_linked=False)
        outdated(Link.objects.filter(step_session=session), found.since).delete()
        for model in (PrintedCommit, OpenedPull, Written):
            outdated(model.objects.filter(session=session), found.since).delete()
    PrintedCommit.objects.bulk_create(found.commits)
    OpenedPull.objects.bulk_create(found.pulls)
    Written.objects.bulk_create(found.written)
    if found.since == NEVER:
        ReadSession.objects.filter(pk=session.pk).update(inherited_steps=found.inherited_steps)
    relink_after(found.commits, found.pulls, found.written)
