"""What queues have found, as one person may see it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from apps.accounts.models import User
from apps.reviews.access import all_reviewers, reads
from apps.reviews.models import Item, Queue, Review, State
from apps.reviews.rubrics import Question
from apps.sessions.models import Session


@dataclass(frozen=True, slots=True)
class Progress:
    total: int = 0
    done: int = 0  # Sessions that have all their reviews, or all that the queue's reviewers can still give.
    left_for_me: int = 0
    scored_by_me: int = 0

    @property
    def my_share(self) -> int:
        return self.scored_by_me + self.left_for_me


@dataclass(frozen=True, slots=True)
class Spread:
    question: Question
    versions: list[int]
    counts: dict[str, int]
    compared: int  # Sessions for which two or more people answered it.
    agreed: int

    @property
    def total(self) -> int:
        return sum(self.counts.values())


@dataclass(frozen=True, slots=True)
class Disagreement:
    item: Item
    question: Question
    answers: dict[str, str]  # Name to answer.


@dataclass(frozen=True, slots=True)
class Results:
    reviews: list[Review]
    hidden: int  # Submitted reviews of sessions that this person has yet to score.
    spreads: list[Spread]
    disagreements: list[Disagreement]


@dataclass(frozen=True, slots=True)
class Score:
    question: Question
    answer: str
    value: float | None  # 1 for the first option to 0 for the last; None for one such as "Not applicable".
    reviewer_id: int
    queue_id: int


def _finished(items: QuerySet[Item]) -> QuerySet[Item]:
    submitted = Count("reviews", filter=Q(reviews__state=State.SUBMITTED))
    return items.alias(submitted=submitted).filter(submitted__gte=F("queue__reviews_per_session"))


def _out_of_reviewers(items: QuerySet[Item]) -> QuerySet[Item]:
    """Those that have a review, and nobody left who could give another."""
    submitted = Review.objects.filter(state=State.SUBMITTED)
    could_still = Queue.reviewers.through.objects.filter(
        reads("user", OuterRef(OuterRef("session"))),
        ~Exists(submitted.filter(item=OuterRef(OuterRef("pk")), reviewer=OuterRef("user"))),
        queue=OuterRef("queue"),
        user__in=all_reviewers(),
    )
    return items.filter(Exists(submitted.filter(item=OuterRef("pk"))), ~Exists(could_still))


def awaiting(user: User) -> QuerySet[Item]:
    """The items that this person may yet score."""
    if not user.can_review:
        return Item.objects.none()
    own = Review.objects.filter(item=OuterRef("pk"), reviewer=user)
    items = Item.objects.visible_to(user).filter(queue__in=Queue.objects.filter(reviewers=user, closed=False))
    is_open = ~Q(pk__in=_finished(items).values("pk")) | Exists(own.filter(state=State.DRAFT).begun())
    return items.filter(is_open, ~Exists(own.filter(state=State.SUBMITTED)))


def shown_reviews(user: User) -> QuerySet[Review]:
    """Submitted reviews, but for those that could sway a score which this person has yet to give."""
    reviews = Review.objects.filter(state=State.SUBMITTED, item__in=Item.objects.visible_to(user))
    return reviews.exclude(item__in=awaiting(user)).select_related("reviewer", "rubric", "item__session")


def progress_of(queues: Collection[Queue], user: User) -> dict[int, Progress]:
    items = Item.objects.visible_to(user).filter(queue__in=queues)
    finished = Q(pk__in=_finished(items).values("pk"))
    done = Item.objects.filter(finished | Q(pk__in=_out_of_reviewers(items).values("pk")))
    scored = items.filter(reviews__reviewer=user, reviews__state=State.SUBMITTED)
    counts = [
        dict(part.values_list("queue").annotate(count=Count("pk")))
        for part in (items, done, awaiting(user).filter(queue__in=queues), scored)
    ]
    return {queue.pk: Progress(*(count.get(queue.pk, 0) for count in counts)) for queue in queues}


def results_of(queue: Queue, user: User) -> Results:
    reviews = list(
        shown_reviews(user).filter(item__queue=queue).select_related("item__session__parent").order_by("item", "pk")
    )
    hidden = Review.objects.filter(state=State.SUBMITTED, item__in=awaiting(user).filter(queue=queue)).count()
    versions: dict[Question, list[int]] = defaultdict(list)
    rubrics = list(queue.rubrics.order_by("-version"))
    for rubric in rubrics:
        for question in rubric.questions:
            versions[question].insert(0, rubric.version)
    spreads, disagreements = [], []
    for question, asked_in in versions.items():
        by_item = _answers_by_item(reviews, question.key)
        if not by_item and rubrics[0].version not in asked_in:
            continue
        counts = Counter(answer for answers in by_item.values() for answer in answers.values())
        split = [Disagreement(item, question, given) for item, given in by_item.items() if len({*given.values()}) > 1]
        compared = sum(len(answers) > 1 for answers in by_item.values())
        per_option = {option: counts[option] for option in question.options}
        spreads.append(Spread(question, asked_in, per_option, compared, compared - len(split)))
        disagreements += split
    return Results(reviews, hidden, spreads, disagreements)


def scores_by_session(user: User, sessions: Iterable[int] | QuerySet[Session]) -> dict[int, list[Score]]:
    """Every submitted answer about these sessions, from all queues. Sessions without one are left out."""
    scores = defaultdict(list)
    for review in shown_reviews(user).filter(item__session__in=sessions).order_by("pk"):
        for question in review.rubric.questions:
            answer = review.answers[question.key]
            score = Score(question, answer, question.value_of(answer), review.reviewer_id, review.item.queue_id)
            scores[review.item.session_id].append(score)
    return dict(scores)


def _answers_by_item(reviews: Iterable[Review], key: str) -> dict[Item, dict[str, str]]:
    by_item: dict[Item, dict[str, str]] = defaultdict(dict)
    for review in reviews:
        if key in review.answers:
            by_item[review.item][review.reviewer.username] = review.answers[key]
    return by_item
