"""Working through a queue: reserving an item, drafting, skipping and submitting."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.accounts.access import require_reviewer
from apps.accounts.models import User
from apps.core.confirming import fingerprint
from apps.lib.errors import Conflict, Forbidden, Invalid
from apps.reviews.access import all_reviewers
from apps.reviews.input_checks import typed_text
from apps.reviews.models import Item, Queue, Review, Rubric, State
from apps.reviews.queues import lock_queue
from apps.reviews.quotes import quote_of, step_with_key

RESERVATION = timedelta(minutes=30)  # From a draft's last save.
MAX_EVIDENCE = 50


def _claims_of_others(user: User) -> QuerySet[Review]:
    """Other people's submitted reviews, and the drafts that still reserve a session."""
    reserves = Q(state=State.DRAFT, saved_at__gt=timezone.now() - RESERVATION, reviewer__in=all_reviewers())
    return Review.objects.filter(Q(state=State.SUBMITTED) | reserves).exclude(reviewer=user)


def with_room(items: QuerySet[Item], user: User) -> QuerySet[Item]:
    """Those that want more reviews than other people have submitted or reserved."""
    taken = Count("reviews", filter=Q(reviews__in=_claims_of_others(user)))
    return items.alias(taken=taken).filter(taken__lt=F("queue__reviews_per_session"))


def require_turn(item: Item, user: User) -> Review | None:
    """This person's review of the item so far, if they may work on it. A draft that holds work can be finished."""
    _require_member(item.queue, user)
    review = item.reviews.filter(reviewer=user).first()
    if review and review.is_begun and review.state != State.SKIPPED:
        return review
    names = sorted(_claims_of_others(user).filter(item=item).values_list("reviewer__username", flat=True))
    if len(names) >= item.queue.reviews_per_session:
        raise Conflict(f"This session is taken: {', '.join(names)} got to it first.")
    return review


@transaction.atomic
def take_next(queue: Queue, *, by: User, skipped_too: bool = False) -> Item | None:
    """Reserve one's own unfinished draft, else the first free item. What one skipped comes last, if at all."""
    lock_queue(queue)
    _require_member(queue, by)
    items = Item.objects.visible_to(by).filter(queue=queue).select_related("session", "queue").order_by("pk")
    own = Review.objects.filter(item=OuterRef("pk"), reviewer=by)
    drafts = own.filter(state=State.DRAFT)
    free = with_room(items, by)
    item = items.filter(Exists(drafts.begun())).first() or free.filter(Exists(drafts)).first()
    item = item or free.filter(~Exists(own)).first()
    if not item and skipped_too:
        item = free.filter(Exists(own.filter(state=State.SKIPPED))).first()
    if item:
        save_review(item, by=by)
    return item


def work_fingerprint(review: Review | None) -> str:
    """Of what a review holds, so that a page which was opened earlier can be told from one that shows it."""
    if not review or not review.is_begun:
        return fingerprint(None)
    cited = [each["step_key"] for each in review.evidence]
    return fingerprint([sorted(review.answers.items()), review.note, cited])


@transaction.atomic
def save_review(
    item: Item,
    *,
    by: User,
    state: str = State.DRAFT,
    answers: Mapping[str, str] | None = None,
    note: str | None = None,
    evidence: Sequence[str] | None = None,
    rubric_version: int | None = None,
    step_count: int | None = None,
    shown: str | None = None,
) -> Review:
    """Saves what is given.

    `rubric_version`, `step_count` and `shown`, a `work_fingerprint`, say what the reviewer had before them.
    """
    lock_queue(item.queue)
    review = require_turn(item, by) or Review(item=item, reviewer=by)
    if review.state == State.SUBMITTED and state != State.SUBMITTED:
        return review  # A draft that arrives late must not undo the submission.
    if state != State.SUBMITTED and shown not in (None, work_fingerprint(review)):
        raise Conflict("Your draft has changed on another page. Reload to see it, or submit this one in its place.")
    review.rubric = _rubric(item.queue, rubric_version)
    if answers is None:
        answers = {each.key: review.answers[each.key] for each in review.rubric.questions if each.key in review.answers}
    review.answers = _checked_answers(review.rubric, answers, complete=state == State.SUBMITTED)
    if note is not None:
        review.note = typed_text("note", note, required=False)
    if evidence is not None:
        review.evidence = _cited(review, evidence)
    steps_now = item.session.step_count
    review.step_count = steps_now if step_count is None else min(step_count, steps_now)
    review.state, review.saved_at = state, timezone.now()
    review.save()
    return review


def _require_member(queue: Queue, user: User) -> None:
    require_reviewer(user)
    if not queue.reviewers.filter(pk=user.pk).exists():
        raise Forbidden("You are not a reviewer of this queue. Its owner or an admin can add you.")
    if queue.closed:
        raise Conflict("This queue is closed.")


def _rubric(queue: Queue, version: int | None) -> Rubric:
    if rubric := queue.rubric if version is None else queue.rubrics.filter(version=version).first():
        return rubric
    raise Invalid("rubric_version", "The rubric has no such version.")


def _checked_answers(rubric: Rubric, answers: Mapping[str, str], *, complete: bool) -> dict[str, str]:
    questions = {question.key: question for question in rubric.questions}
    for key, answer in answers.items():
        if key not in questions:
            raise Invalid("answers", f"Version {rubric.version} of the rubric has no question {key!a}.")
        if answer not in questions[key].options:
            raise Invalid("answers", f"Answer “{questions[key].text}” with one of {', '.join(questions[key].options)}.")
    if complete and (missing := [question.text for key, question in questions.items() if key not in answers]):
        raise Invalid("answers", f"Answer “{missing[0]}” first.")
    return dict(answers)


def _cited(review: Review, keys: Sequence[str]) -> list[dict[str, Any]]:
    """A step that was cited before keeps its quote, even if it has left the session since."""
    if len(keys) > MAX_EVIDENCE:
        raise Invalid("evidence", f"Cite at most {MAX_EVIDENCE} steps.")
    known = {cited["step_key"]: cited for cited in review.evidence}
    for key in set(keys) - set(known):
        step = step_with_key(review.item.session, key, "evidence")
        known[key] = {"step_key": key, "position": step.position, "quote": quote_of(step)}
    return [known[key] for key in dict.fromkeys(keys)]
