"""The tables of a queue's page, which its CSV files repeat."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from apps.accounts.models import User
from apps.reviews.models import Item, Queue, Review, State
from apps.reviews.results import Results, awaiting
from apps.sessions.briefs import CSV_FIELDS, Brief, briefs_of, csv_values

TableName = Literal["reviews", "sessions", "spreads", "disagreements"]
Row = dict[str, object]

_SESSION = ("project", "started_at", "steps", "subagent_of")
_ANSWERS = (
    "session_id", "title", "reviewer", "submitted_at", "rubric_version", "question", "answer", "note", "evidence",
    "steps_since", "status", *_SESSION, *CSV_FIELDS,
)  # fmt: skip
HEADERS: dict[TableName, tuple[str, ...]] = {
    "reviews": _ANSWERS,
    "sessions": _ANSWERS,
    "spreads": ("question", "rubric_versions", "answer", "count", "percent", "sessions_compared", "sessions_agreed"),
    "disagreements": ("session_id", "title", "question", "reviewer", "answer", *_SESSION),
}


@dataclass(frozen=True, slots=True)
class Listed:
    """A session in a queue's list."""

    item: Item
    reviews: list[Review]
    has_hidden_reviews: bool
    outcome: Brief | None

    @property
    def status(self) -> str:
        if self.reviews:
            return "Scored"
        return "Hidden until you score it" if self.has_hidden_reviews else "Not scored yet"


def listed_sessions(queue: Queue, user: User, results: Results, question: str = "", answer: str = "") -> list[Listed]:
    """The queue's sessions in its order. With an answer, those where someone gave it to the question of that key."""
    by_item = defaultdict(list)
    for review in results.reviews:
        by_item[review.item_id].append(review)
    hidden = set(awaiting(user).filter(queue=queue, reviews__state=State.SUBMITTED).values_list("pk", flat=True))
    items = Item.objects.visible_to(user).filter(queue=queue).select_related("session__parent").order_by("pk")
    if answer:
        items = items.filter(pk__in=[each.item_id for each in results.reviews if each.answers.get(question) == answer])
    briefs = briefs_of([item.session_id for item in items], user)
    return [Listed(item, by_item[item.pk], item.pk in hidden, briefs.get(item.session_id)) for item in items]


def csv_rows(table: TableName, results: Results, listed: Iterable[Listed]) -> Iterator[list[object]]:
    """The rows under `HEADERS[table]`. The table `reviews` is `sessions` without those that have no score to show."""
    rows = {
        "reviews": _session_rows(each for each in listed if each.reviews),
        "sessions": _session_rows(listed),
        "spreads": _spread_rows(results),
        "disagreements": _disagreement_rows(results),
    }
    for row in rows[table]:
        yield [row.get(column) for column in HEADERS[table]]


def _session_rows(listed: Iterable[Listed]) -> Iterator[Row]:
    """A row per answer, so that versions of the rubric share the columns."""
    for each in listed:
        session = _about(each.item) | {"status": each.status} | csv_values(each.outcome)
        if not each.reviews:
            yield session
        for review in each.reviews:
            for question in review.rubric.questions:
                yield session | {
                    "reviewer": review.reviewer.username,
                    "submitted_at": review.saved_at,
                    "rubric_version": review.rubric.version,
                    "question": question.text,
                    "answer": review.answers[question.key],
                    "note": review.note,
                    "evidence": " ".join(cited["step_key"] for cited in review.evidence),
                    "steps_since": review.steps_since,
                }


def _spread_rows(results: Results) -> Iterator[Row]:
    for spread in results.spreads:
        for answer, count in spread.counts.items():
            yield {
                "question": spread.question.text,
                "rubric_versions": " ".join(map(str, spread.versions)),
                "answer": answer,
                "count": count,
                "percent": round(100 * count / spread.total, 1) if spread.total else None,
                "sessions_compared": spread.compared,
                "sessions_agreed": spread.agreed,
            }


def _disagreement_rows(results: Results) -> Iterator[Row]:
    for each in results.disagreements:
        for reviewer, answer in each.answers.items():
            yield _about(each.item) | {"question": each.question.text, "reviewer": reviewer, "answer": answer}


def _about(item: Item) -> Row:
    session = item.session
    return {
        "session_id": session.pk,
        "title": session.title,
        "project": session.project,
        "started_at": session.started_at,
        "steps": session.step_count,
        "subagent_of": session.parent.title if session.parent else None,
    }
