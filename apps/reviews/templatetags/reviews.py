"""What the slots on other apps' pages need. Each thing is fetched once a request, however many rows or steps ask."""

import html
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django import template
from django.db.models import QuerySet
from django.template import Context, Engine
from django.urls import reverse
from django.utils.html import strip_tags
from django.utils.safestring import SafeString, mark_safe

from apps.accounts.models import Role, User
from apps.core.markdown import render_markdown
from apps.core.templatetags.formats import counted, fill
from apps.reviews.access import all_reviewers, readers_of, why_not_reviewing
from apps.reviews.comments import with_comments
from apps.reviews.glances import touched
from apps.reviews.handover import Standing, standings
from apps.reviews.inbox import waiting_count
from apps.reviews.mentions import render_comment
from apps.reviews.models import Grade, Item, Queue, Review, Thread
from apps.reviews.saved_filters import visible_filters
from apps.reviews.views.scoring import dock_context
from apps.sessions.display import ShownStep
from apps.sessions.markup import step_part
from apps.sessions.models import Session, Step

T = TypeVar("T")

_COMMENT = (
    '<a class="button quiet small" href="{0}" hx-get="{0}" hx-target="#notes-{1}" hx-swap="beforeend" data-key="c"'
    " data-starts-thread>Comment</a>"
)
_CITE = '<button type="button" class="quiet small needs-js" data-cite data-key="+">Cite as evidence</button>'

_reviewers = all_reviewers

register = template.Library()
register.filter("with_mentions", render_comment)
register.filter(why_not_reviewing)
register.filter("waiting", waiting_count)
register.simple_tag(visible_filters, name="saved_filters")


def _once(context: Context, key: object, fetch: Callable[[], T]) -> T:
    fetched: dict[object, T] = vars(context["request"]).setdefault("fetched_for_reviews", {})
    if key not in fetched:
        fetched[key] = fetch()
    return fetched[key]


def _is_touched(context: Context, session: Session) -> bool:
    return _once(context, ("touched", session.pk), lambda: bool(touched([session])))


@register.simple_tag(takes_context=True)
def standing_of(context: Context, session: Session) -> Standing:
    return standing_in(context, session, [session]) or Standing()


@register.simple_tag(takes_context=True)
def standing_in(context: Context, session: Session, page: Sequence[Session]) -> Standing | None:
    return _once(context, "standings", lambda: _standings_of(page)).get(session.pk)


def _standings_of(sessions: Sequence[Session]) -> dict[int, Standing]:
    asked = touched(sessions)
    return standings(asked) if asked else {}


@step_part("actions")
def step_controls(context: Context, shown: ShownStep) -> SafeString:
    def on_offer() -> tuple[str, bool]:
        if not context["request"].user.can_review:
            return "", False
        dock = dock_of(context, shown.session)
        return reverse("reviews:comments", args=[shown.session.pk]), bool(dock and not dock.get("obstacle"))

    url, can_cite = _once(context, "step controls", on_offer)
    return fill(_COMMENT + _CITE * can_cite, f"{url}?{shown.query}", shown.step.id) if url else SafeString()


@step_part("margin")
def step_threads(context: Context, shown: ShownStep) -> SafeString:
    """Most steps have none, and then need no template."""
    drawn = []
    for thread in _threads_on(context, shown.session, shown.step):
        with context.push(thread=thread, in_margin=True):
            drawn.append(Engine.get_default().get_template("reviews/_thread.html").render(context))
    return fill('<div class="threads" id="notes-{}">{}</div>', shown.step.id, mark_safe("".join(drawn)))


@step_part("margin")
def comments_inside(context: Context, shown: ShownStep) -> SafeString:
    """A subagent's row is folded, which would hide that there are any."""
    if not (subagent := shown.subagent):
        return SafeString()
    in_window = tuple(each.subagent for _, members in context["blocks"] for each in members if each.subagent)
    standing = _once(context, in_window, lambda: _standings_of(in_window)).get(subagent.pk)
    if not standing or not standing.all_comments:
        return SafeString()
    url, words = reverse("reviews:comments", args=[subagent.pk]), counted(standing.all_comments, "comment")
    return fill('<p class="meta comments-inside"><a href="{}">{} in this subagent</a></p>', url, words)


def _threads_on(context: Context, session: Session, step: Step) -> list[Thread]:
    def by_step() -> dict[str, list[Thread]]:
        threads = defaultdict(list)
        for thread in with_comments(session.threads.exclude(step_key="")) if _is_touched(context, session) else ():
            threads[thread.step_key].append(thread)
        return threads

    threads = _once(context, ("threads", session.id), by_step).get(step.key, [])
    for thread in threads:
        thread.detached = step.gone
    return threads


@register.simple_tag(takes_context=True)
def readers(context: Context, session: Session) -> list[User]:
    return _once(context, ("readers", session.source_id), lambda: readers_of(session))


@register.simple_tag(takes_context=True)
def assignees(context: Context, session: Session | None = None) -> list[User]:
    people = readers(context, session) if session else _reviewers()
    return [person for person in people if person.role != Role.VIEWER]


@register.simple_tag(takes_context=True)
def can_take(context: Context, name: str, session: Session) -> bool:
    return any(person.username == name for person in assignees(context, session))


@register.simple_tag
def grades() -> list[tuple[str, Any]]:
    return Grade.choices


@register.simple_tag
def open_queues(user: User) -> QuerySet[Queue]:
    return Queue.objects.visible_to(user).filter(closed=False).order_by("-pk")


@register.simple_tag(takes_context=True)
def queue_items(context: Context, session: Session) -> list[Item]:
    if not _is_touched(context, session):
        return []
    return _once(
        context, ("items", session.pk), lambda: list(session.queue_items.select_related("queue").order_by("pk"))
    )


@register.simple_tag(takes_context=True)
def queues_without(context: Context, session: Session) -> list[Queue]:
    held = {item.queue_id for item in queue_items(context, session)}
    return [queue for queue in open_queues(context["request"].user) if queue.pk not in held]


@register.simple_tag(takes_context=True)
def dock_of(context: Context, session: Session) -> dict[str, Any] | None:
    """The rubric beside a session that was opened with `?queue=ID`."""
    request = context["request"]

    def fetch() -> dict[str, Any] | None:
        wanted = request.GET.get("queue")
        items = queue_items(context, session) if wanted else []
        item = next((each for each in items if str(each.queue_id) == wanted), None)
        return dock_context(item, request.user) if item else None

    return _once(context, "dock", fetch)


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
