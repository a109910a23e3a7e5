"""The outcome line, which heads every tab of a session and its exports."""

from collections.abc import Iterator
from typing import NamedTuple

from apps.accounts.models import User
from apps.core.templatetags.formats import counted
from apps.lib.hashing import quick_digest
from apps.outcomes.family import family_of
from apps.outcomes.models import Outcome
from apps.outcomes.shipping import shipped_by
from apps.outcomes.standing import last_checks_of, outdated_words
from apps.outcomes.wording import UNCHECKED, check_words
from apps.sessions.models import Session, Step

MAX_PULL_REQUESTS = 3  # More are counted, not named.

_TONES = {True: "", False: "bad", None: "muted"}


class Item(NamedTuple):
    words: str
    step: Step | None  # What it opens. None: the step has gone since the outcome was worked out.
    tone: str = ""


def line_of(session: Session, user: User) -> list[Item]:
    items = list(_shipped(session, user))
    if outcome := Outcome.objects.filter(session=session).first():
        items += _standing(outcome)
    return items


def version_of(line: list[Item]) -> str:
    """Return a text that changes whenever the line would be drawn differently."""
    return str(quick_digest([(item.words, item.step.key if item.step else None) for item in line]))


def _shipped(session: Session, user: User) -> Iterator[Item]:
    commits, pulls = shipped_by(family_of(session, among=Session.objects.visible_to(user)), user)
    if commits:
        yield Item(counted(len(commits), "commit"), commits[-1].step)
    if len(pulls) > MAX_PULL_REQUESTS:
        yield Item(counted(len(pulls), "PR"), pulls[-1].step)
    else:
        yield from (Item(f"PR {pull.number}", pull.step) for pull in pulls)


def _standing(outcome: Outcome) -> Iterator[Item]:
    checks = last_checks_of(outcome)
    ids = [*(check.step_id for check in checks), outcome.last_edit, outcome.first_correction]
    steps = Step.objects.only("key").in_bulk(list(filter(None, ids)))
    current = next((check for check in checks if not check.is_before_last_edit), None)
    for check in checks:
        words = check_words(check.kind, check.passed)
        if check is current and check.passed and outcome.last_edit and not outcome.edited_after_check:
            words += " after the last edit"
        elif check.is_before_last_edit and not outcome.edited_after_check:
            words += " before the last edit"
        yield Item(words, steps.get(check.step_id), _TONES[check.passed])
    if outcome.edited_after_check:
        yield Item(outdated_words(outcome), steps.get(outcome.last_edit), "warn")
    if outcome.unchecked:
        yield Item(UNCHECKED, steps.get(outcome.last_edit), "muted")
    if outcome.corrections:
        yield Item(counted(outcome.corrections, "correction"), steps.get(outcome.first_correction))
