"""The outcomes of many sessions at once, for the list, queues and the API."""

from collections.abc import Collection, Iterator

from apps.accounts.models import User
from apps.core.bulk import in_batches
from apps.core.templatetags.formats import counted
from apps.lib.checks import CheckKind
from apps.outcomes.models import Outcome
from apps.outcomes.shipping import counts_of
from apps.outcomes.standing import last_checks_of, outdated_words
from apps.outcomes.wording import VERDICTS, check_words
from apps.repositories.shipped import Counts
from apps.sessions.briefs import Brief, Note


def briefs_of(session_ids: Collection[int], user: User) -> dict[int, Brief]:
    """The caller has checked that the reader may see these sessions."""
    briefs = {}
    for some in in_batches(list(session_ids)):
        shipped = counts_of(some, user)
        for outcome in Outcome.objects.filter(session__in=some):
            briefs[outcome.pk] = _brief(outcome, shipped[outcome.pk])
    return briefs


def _brief(outcome: Outcome, shipped: Counts) -> Brief:
    verdicts = {check.kind: VERDICTS[check.passed] for check in last_checks_of(outcome)}
    return Brief(
        tests=verdicts.get(CheckKind.TEST),
        lint=verdicts.get(CheckKind.LINT),
        types=verdicts.get(CheckKind.TYPES),
        build=verdicts.get(CheckKind.BUILD),
        checks_failing=outcome.checks_failing,
        edited_after_check=outcome.edited_after_check,
        unchecked=outcome.unchecked,
        corrections=outcome.corrections,
        commits=shipped.commits,
        pull_requests=shipped.pull_requests,
        notes=tuple(_notes(outcome, shipped)),
    )


def _notes(outcome: Outcome, shipped: Counts) -> Iterator[Note]:
    if shipped.commits:
        yield Note(counted(shipped.commits, "commit"))
    if shipped.pull_requests:
        yield Note(counted(shipped.pull_requests, "PR"))
    if note := _checks_note(outcome):
        yield note
    if outcome.corrections:
        yield Note(counted(outcome.corrections, "correction"))


def _checks_note(outcome: Outcome) -> Note | None:
    """Say the one thing about a session's checks that matters most."""
    checks = last_checks_of(outcome)
    for check in checks:
        if check.passed is False:
            return Note(check_words(check.kind, check.passed), "bad")
    if outcome.edited_after_check:
        return Note(outdated_words(outcome), "warn")
    for check in checks:
        if not check.is_before_last_edit:
            return Note(check_words(check.kind, check.passed))
    return None
