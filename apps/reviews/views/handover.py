from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST
from django_htmx.http import reswap

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.accounts.models import User
from apps.core.templatetags.formats import counted
from apps.reviews import handover, queues, saved_filters
from apps.reviews.access import visible_queue
from apps.reviews.typed import typed_number
from apps.reviews.views.answers import go_back, go_to
from apps.sessions.access import visible_session
from apps.sessions.filters import chosen_filters
from apps.sessions.models import Session
from apps.stores.errors import Conflict, Invalid


@require_POST
def change_session(request: SignedInRequest, session_id: int) -> HttpResponse:
    session, error = visible_session(request.user, session_id), ""
    try:
        _act(request.POST, [session], request.user)
    except Conflict as conflict:
        if not request.htmx:
            raise
        error = str(conflict)
    if not request.htmx:
        return go_back(request, session.get_absolute_url())
    context = {"session": session, "error": error}
    return render(request, "reviews/_handed_over.html", context, status=409 if error else 200)


@require_POST
def change_ticked(request: SignedInRequest) -> HttpResponse:
    require_reviewer(request.user)
    ids = [typed_number("session", value) for value in request.POST.getlist("session")]
    sessions = handover.picked_sessions(request.user, ids)
    if request.POST.get("queue") == "new":
        return go_to(request, f"{reverse('reviews:new_queue')}?{urlencode({'session': ids}, doseq=True)}")
    outcome = _act(request.POST, sessions, request.user)
    if request.htmx:
        return reswap(
            render(request, "reviews/_ticked_changed.html", {"sessions": sessions, "outcome": outcome}), "none"
        )
    messages.success(request, outcome)
    return go_back(request, _list_url(request.POST.get("list_query", "")))


@require_POST
def save_filter(request: SignedInRequest) -> HttpResponse:
    name, query = request.POST.get("name", ""), request.POST.get("query", "")
    saved = saved_filters.save_filter(name, query, shared="shared" in request.POST, by=request.user)
    return go_to(request, _list_url(saved.query))


@require_POST
def delete_filter(request: SignedInRequest, filter_id: int) -> HttpResponse:
    saved = saved_filters.visible_filter(request.user, filter_id)
    saved_filters.delete_filter(saved, by=request.user)
    messages.success(request, f"Removed the tab “{saved}”.")
    return redirect(_list_url(saved.query))


def _act(form: QueryDict, sessions: list[Session], user: User) -> str:
    """Does what the pressed button names, and says so."""
    require_reviewer(user)
    these = counted(len(sessions), "session")
    if (name := form.get("assignee")) is not None:
        handover.assign(sessions, name, previous=form.get("previous"), by=user)
        return f"Assigned {these} to {name or 'nobody'}."
    if (grade := form.get("verdict")) is not None:
        handover.give_verdict(sessions, grade, by=user)
        return f"Marked {these} as {grade}." if grade else f"Took back your verdict on {these}."
    if (queue_id := form.get("queue")) is not None:
        queue = visible_queue(user, typed_number("queue", queue_id))
        return f"Added {counted(queues.add_sessions(queue, sessions, by=user), 'session')} to {queue}."
    if not (tags := [tag for tag in form.get("tags", "").split(",") if tag.strip()]):
        raise Invalid("tags", "Name a tag.")
    if "untag" in form:
        handover.change_tags(sessions, remove=tags, by=user)
        return f"Took the tag off {these}."
    handover.change_tags(sessions, add=tags, by=user)
    return f"Tagged {these}."


def _list_url(query: str) -> str:
    return f"{reverse('sessions:list')}?{urlencode(chosen_filters(query))}".removesuffix("?")
