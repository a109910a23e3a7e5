"""What an open page of a session asks, again and again, to show colleagues' comments and verdicts as they come."""

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.core.confirming import fingerprint
from apps.reviews import comments
from apps.reviews.handover import standings
from apps.reviews.models import Thread
from apps.reviews.subagents import subagent_comments
from apps.sessions.access import visible_session
from apps.sessions.models import Session
from apps.sessions.subagents import subagents_below
from apps.sessions.views.live import NO_CHANGE


def review_news(request: SignedInRequest, session_id: int) -> HttpResponse:
    """Draw a session's standing and all its threads, its subagents' included, unless the page has that `version`."""
    session = visible_session(request.user, session_id)
    commented = list(subagent_comments([session]).get(session.pk, ()))
    family = Thread.objects.filter(session__in=[session.pk, *commented])
    version = _version(session, family)
    if version == request.GET.get("version"):
        return HttpResponse(status=NO_CHANGE)
    threads = list(comments.with_comments(family).prefetch_related("session__source"))
    comments.mark_detached(threads)
    tab = request.GET.get("on")
    subagents = list(subagents_below(session)) if commented else []
    context = {
        "session": session,
        "version": version,
        "threads": threads,
        "tab": tab,
        "in_margin": tab != "comments",
        "subagents": standings(subagents),
    }
    return render(request, "reviews/_news.html", context)


def _version(session: Session, threads: QuerySet[Thread]) -> str:
    fields = ("pk", "assignee", "resolved_by", "comments", "comments__revision")
    rows = list(threads.order_by("pk", "comments").values_list(*fields))
    queues = list(session.queue_items.order_by("pk").values_list("queue", "queue__name"))
    return fingerprint([rows, queues, repr(standings([session]))])
