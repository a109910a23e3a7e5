"""What reviewing adds to other apps' pages. Each thing is fetched once a request, however many parts ask."""

import html
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import template
from django.db.models import QuerySet
from django.template import Context, Engine
from django.urls import reverse
from django.utils.html import strip_tags

from apps.accounts.access import SignedInRequest
from apps.accounts.models import Role, User
from apps.core.markdown import render_markdown
from apps.reviews.access import all_reviewers, readers_of, why_not_reviewing
from apps.reviews.comments import with_comments
from apps.reviews.handover import Standing, standings
from apps.reviews.inbox import waiting_count
from apps.reviews.mentions import render_comment
from apps.reviews.models import Grade, Item, Queue, Review
from apps.reviews.saved_filters import visible_filters
from apps.reviews.views.scoring import dock_context
from apps.sessions.display import ShownStep
from apps.sessions.folds import Block
from apps.sessions.models import Session

register = template.Library()
register.filter("with_mentions", render_comment)
register.filter(why_not_reviewing)
register.filter("waiting", waiting_count)
register.simple_tag(all_reviewers)
register.simple_tag(visible_filters, name="saved_filters")


@dataclass
class ReviewState:
    """One session's review, as a request sees it."""

    request: SignedInRequest
    session: Session

    @cached_property
    def standing(self) -> Standing:
        return standings([self.session])[self.session.pk]

    @cached_property
    def readers(self) -> list[User]:
        return readers_of(self.session)

    @property
    def assignees(self) -> list[str]:
        return [person.username for person in self.readers if person.role != Role.VIEWER]

    @cached_property
    def queue_items(self) -> list[Item]:
        return list(self.session.queue_items.select_related("queue").order_by("pk"))

    @cached_property
    def other_queues(self) -> QuerySet[Queue]:
        return open_queues(self.request.user).exclude(pk__in=[item.queue_id for item in self.queue_items])

    @cached_property
    def dock(self) -> dict[str, Any] | None:
        """The rubric beside a session that was opened with `?queue=ID`."""
        for item in self.queue_items:
            if str(item.queue_id) == self.request.GET.get("queue"):
                return dock_context(item, self.request.user)
        return None


@register.simple_tag(takes_context=True)
def review_state(context: Context, session: Session) -> ReviewState:
    states: dict[int, ReviewState] = vars(context["request"]).setdefault("review_states", {})
    return states.setdefault(session.pk, ReviewState(context["request"], session))


@register.simple_tag(takes_context=True)
def standing_in(context: Context, session: Session, page: Sequence[Session]) -> Standing | None:
    """Return the standing of one of a list's sessions, or None if nobody has touched it."""
    request = context["request"]
    if not hasattr(request, "listed_standings"):
        request.listed_standings = standings(page)
    standing: Standing = request.listed_standings[session.pk]
    return None if standing == Standing() else standing


@register.simple_tag(takes_context=True)
def step_notes(context: Context, session: Session, blocks: list[tuple[Block, list[ShownStep]]]) -> dict[str, Any]:
    """Fetch what templates/jinja2/reviews/step_notes.jinja adds to these steps."""
    shown = {each.step.key: each for _, members in blocks for each in members}
    threads = defaultdict(list)
    for thread in with_comments(session.threads.filter(step_key__in=shown)):
        thread.detached = shown[thread.step_key].step.gone
        with context.push(thread=thread, in_margin=True):
            threads[thread.step_key].append(Engine.get_default().get_template("reviews/_thread.html").render(context))
    dock = review_state(context, session).dock
    return {
        "can_comment": context["request"].user.can_review,
        "can_cite": dock and not dock["obstacle"],
        "comments_url": reverse("reviews:comments", args=[session.pk]),
        "threads": threads,
        "subagents": standings([each.subagent for each in shown.values() if each.subagent]),
    }


@register.simple_tag
def grades() -> list[tuple[str, Any]]:
    return Grade.choices


@register.simple_tag
def open_queues(user: User) -> QuerySet[Queue]:
    return Queue.objects.visible_to(user).filter(closed=False).order_by("-pk")


@register.filter
def plain(body: str) -> str:
    """A comment without its Markdown, for one line of a list."""
    return html.unescape(strip_tags(render_markdown(body)))


@register.filter
def answered(review: Review) -> list[tuple[str, str]]:
    return [(question.text, review.answers[question.key]) for question in review.rubric.questions]


@register.filter
def verdict_of(standing: Standing, person: User) -> str:
    return standing.verdicts.get(person.username, "")


@register.filter
def share_of(count: int, total: int) -> float:
    return count / total if total else 0.0


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """A template's `mapping.items` would find a person or an answer that is called "items"."""
    return list(mapping.items())
