"""The sample team's comments, tags and scores. They are made up like the sessions, and are nobody's judgement."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from msgspec import Struct

from apps.accounts.models import User
from apps.reviews import comments, handover
from apps.reviews.models import Comment, Delivery, Queue, State, Thread
from apps.reviews.queues import change_queue, create_queue
from apps.reviews.rubrics import Question
from apps.reviews.scoring import save_review
from apps.samples.story_files import story
from apps.sessions.models import Session

QUEUE_SIZE = 20
SCORED = {"lead": 7, "dev": 4}  # How far into the queue each has come.
DONE = Question("Task done?", ("Yes", "Partly", "No"))
DIRECT = Question("Got there without detours?", ("Yes", "Mostly", "No"))


class Remark(Struct, forbid_unknown_fields=True):
    by: str
    hours_ago: int
    text: str  # {you} is whoever loads the sample data.


class Discussion(Struct, forbid_unknown_fields=True):
    session: str  # Its title.
    step: str = ""  # How the summary of the step starts.
    remarks: list[Remark] = []
    resolved: bool = False
    tags: list[str] = []
    verdict: str = ""
    hand_over: bool = False


@transaction.atomic
def add_reviews(people: Mapping[str, User], loader: User) -> None:
    sessions = Session.objects.filter(source__sample=True).order_by("-active_at")
    for discussion in story("discussions", list[Discussion]):
        _discuss(sessions.get(title=discussion.session), discussion, people, loader)
    _add_open_queue(list(sessions.top_level().filter(tool_calls__gt=2)[:QUEUE_SIZE]), people, loader)
    _add_finished_queue(list(sessions.filter(agent="test-runner")), people)
    Delivery.objects.filter(actor__in=people.values()).delete()  # The team's real webhook hears of none of this.


def _discuss(session: Session, discussion: Discussion, people: Mapping[str, User], loader: User) -> None:
    lead = people["lead"]
    names = {"you": loader, **people}
    thread: Thread | None = None
    for remark in discussion.remarks:
        text = remark.text.format_map(names)
        author = people[remark.by]
        if thread:
            comment = comments.reply(thread, text, by=author)
        else:
            steps = session.steps.filter(summary__startswith=discussion.step)
            key = steps.earliest("id").key if discussion.step else ""
            comment = comments.start_thread(session, text, by=author, step_key=key)
        thread = comment.thread
        Comment.objects.filter(pk=comment.pk).update(created_at=timezone.now() - timedelta(hours=remark.hours_ago))
    if thread and discussion.resolved:
        comments.resolve_thread(thread, True, by=lead)
    if discussion.hand_over:
        handover.assign([session], loader.username, by=lead)
    handover.change_tags([session], by=lead, add=discussion.tags)
    handover.give_verdict([session], discussion.verdict, by=lead)


def _add_open_queue(sessions: Sequence[Session], people: Mapping[str, User], loader: User) -> None:
    """Every session has room for the loader's review."""
    queue = _queue("Recent work (sample)", sessions, [DONE, DIRECT], [*people.values(), loader])
    for name, scored in SCORED.items():
        _score(queue, people[name], scored, is_strict=name == "lead")


def _add_finished_queue(runs: Sequence[Session], people: Mapping[str, User]) -> None:
    """The newest and the oldest runs, so that each side of the change has scores and some are left to queue."""
    sessions = [*runs[: QUEUE_SIZE // 2], *runs[-QUEUE_SIZE // 2 :]]
    queue = _queue("New test-runner prompt (sample)", sessions, [DIRECT], list(people.values()))
    for name, person in people.items():
        _score(queue, person, len(sessions), is_strict=name == "lead")
    change_queue(queue, by=queue.owner, closed=True)


def _queue(name: str, sessions: Sequence[Session], questions: list[Question], reviewers: list[User]) -> Queue:
    names = [person.username for person in reviewers]
    return create_queue(
        name, sessions, by=reviewers[0], questions=questions, reviewers=names, reviews_per_session=len(names)
    )


def _score(queue: Queue, person: User, count: int, *, is_strict: bool) -> None:
    """By a rule of thumb on each session's figures. The strict reviewer forgives no failed call, so the two differ."""
    for item in queue.items.select_related("session", "queue").order_by("pk")[:count]:
        session = item.session
        answers = {DONE.key: "Yes", DIRECT.key: "Yes"}
        if session.interrupted or session.ended_in_error:
            answers[DONE.key] = "No" if session.interrupted else "Partly"
        if session.tool_errors:
            answers[DIRECT.key] = "No" if is_strict or session.tool_errors > 1 else "Mostly"
        answers = {question.key: answers[question.key] for question in queue.rubric.questions}
        save_review(item, by=person, state=State.SUBMITTED, answers=answers)
