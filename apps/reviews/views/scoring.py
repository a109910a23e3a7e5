from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.accounts.models import User
from apps.lib.errors import Conflict, Forbidden, Invalid
from apps.reviews import scoring
from apps.reviews.access import visible_item, visible_queue
from apps.reviews.input_checks import typed_number
from apps.reviews.models import Item, State
from apps.reviews.results import progress_of, shown_reviews
from apps.reviews.views.answers import go_to

ANSWER = "answer:"


@require_POST
def take_next(request: SignedInRequest, queue_id: int) -> HttpResponse:
    queue = visible_queue(request.user, queue_id)
    if item := scoring.take_next(queue, by=request.user, skipped_too=True):
        return redirect(item)
    messages.info(request, "Nothing is free: every session is reviewed, or open in front of someone else.")
    return redirect(queue)


@require_POST
def save_review(request: SignedInRequest, queue_id: int, session_id: int) -> HttpResponse:
    item, form = visible_item(request.user, queue_id, session_id), request.POST
    if (state := form.get("state", State.SUBMITTED)) not in State.values:
        raise Invalid("state", "Give draft, skipped or submitted.")
    review = scoring.save_review(
        item,
        by=request.user,
        state=state,
        answers={name.removeprefix(ANSWER): form.get(name, "") for name in form if name.startswith(ANSWER)},
        note=form.get("note", ""),
        evidence=form.getlist("evidence"),
        rubric_version=typed_number("rubric_version", form.get("rubric_version", "")),
        step_count=typed_number("step_count", form.get("step_count", "")),
        shown=form.get("shown"),
    )
    if state == State.DRAFT and request.htmx:
        return render(request, "reviews/_draft.html", {"review": review, "shown": scoring.work_fingerprint(review)})
    if review.state != state:
        messages.warning(request, f"You had already submitted a review of “{item.session}”, and it stands.")
    if state == State.DRAFT:
        return redirect(item)
    return go_to(request, (scoring.take_next(item.queue, by=request.user) or item.queue).get_absolute_url())


def dock_context(item: Item, user: User) -> dict[str, Any]:
    queue, rubric = item.queue, item.queue.rubric
    try:
        review, obstacle = scoring.require_turn(item, user), ""
    except (Conflict, Forbidden) as error:
        review, obstacle = None, str(error)
    answers = review.answers if review else {}
    reviews = shown_reviews(user).filter(item=item)
    progress = progress_of([queue], user)[queue.pk]
    # Where a session needs several reviews, the team's count would not move as this person works.
    is_own = queue.reviews_per_session > 1 and progress.my_share
    return {
        "item": item,
        "queue": queue,
        "rubric": rubric,
        "review": review,
        "shown": scoring.work_fingerprint(review),
        "obstacle": obstacle,
        "questions": [(question, answers.get(question.key)) for question in rubric.questions],
        "others": reviews if obstacle else reviews.exclude(reviewer=user),
        "progress": progress,
        "part": progress.scored_by_me if is_own else progress.done,
        "whole": progress.my_share if is_own else progress.total,
    }
