"""Working through a queue: reserving an item, drafting, skipping and submitting."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.accounts.access import require_reviewer
from apps.accounts.models import User
from apps.reviews.models import Item, Queue, Review, Rubric, State
from apps.reviews.queues import lock_queue
from apps.reviews.quotes import quote_of, step_with_key
from apps.reviews.typed import typed_text
from apps.stores.errors import Conflict, Forbidden, Invalid

RESERVATION = timedelta(minutes=30)  # From a draft's last save.
MAX_EVIDENCE = 50


def with_room(items: QuerySet[Item]) -> QuerySet[Item]:
    """Those that want more reviews than are submitted or reserved."""
    reserved = Q(reviews__state=State.DRAFT, reviews__saved_at__gt=timezone.now() - RESERVATION)
    taken = Count("reviews", filter=Q(reviews__state=State.SUBMITTED) | reserved)
    return items.alias(taken=taken).filter(taken__lt=F("queue__reviews_per_session"))


def require_turn(item: Item, user: User) -> Review | None:
    """This person's review of the item so far, if they may work on it. A draft can always be finished."""
    _require_member(item.queue, user)
    review = item.reviews.filter(reviewer=user).first()
    if (not review or review.state == State.SKIPPED) and not with_room(Item.objects.filter(pk=item.pk)).exists():
        others = item.reviews.exclude(state=State.SKIPPED).values_list("reviewer__username", flat=True)
        raise Conflict(f"This session is taken: {', '.join(sorted(others))} got to it first.")
    return review


@transaction.atomic
def take_next(queue: Queue, *, by: User, skipped_too: bool = False) -> Item | None:
    """Reserve one's own unfinished draft, else the first free item. What one skipped comes last, if at all."""
    lock_queue(queue)
    _require_member(queue, by)
    items = Item.objects.visible_to(by).filter(queue=queue).select_related("session", "queue").order_by("pk")
    own = Review.objects.filter(item=OuterRef("pk"), reviewer=by)
    item = (
        items.filter(Exists(own.filter(state=State.DRAFT))).first()
        or with_room(items.filter(~Exists(own))).first()
        or (with_room(items.filter(Exists(own.filter(state=State.SKIPPED)))).first() if skipped_too else None)
    )
    if item:
        save_review(item, by=by)
    return item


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
) -> Review:
    """Saves what is given. `rubric_version` and `step_count` say what the reviewer had before them."""
    lock_queue(item.queue)
    review = require_turn(item, by) or Review(item=item, reviewer=by)
    if review.state == State.SUBMITTED and state != State.SUBMITTED:
        return review  # A draft that arrives late must not undo the submission.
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
        raise Forbidden(f"You are not a reviewer of this queue. {queue.owner} can add you.")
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
