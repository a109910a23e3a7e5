from contextlib import suppress
from urllib.parse import urlsplit

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import resolve, reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_http_methods

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.reviews import comments
from apps.reviews.access import visible_thread
from apps.reviews.models import Thread
from apps.reviews.quotes import quote_of, step_with_key
from apps.reviews.subagents import subagent_comments
from apps.reviews.typed import typed_number
from apps.sessions.access import visible_session
from apps.sessions.models import Session
from apps.stores.errors import Conflict, Invalid


@require_http_methods(["GET", "HEAD", "POST"])
def session_comments(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    if request.method == "POST":
        body, step_key = request.POST.get("body", ""), request.POST.get("step_key", "")
        comment = comments.start_thread(session, body, step_key=step_key, by=request.user)
        return _answer(request, session, comment.thread_id)
    step = step_with_key(session, request.GET["step"]) if request.GET.get("step") else None
    if request.htmx and step:
        require_reviewer(request.user)
        return render(request, "reviews/_new_thread.html", {"session": session, "step": step, "in_margin": True})
    family = Thread.objects.filter(session__in=[session.pk, *subagent_comments([session]).get(session.pk, ())])
    threads = list(comments.with_comments(family).prefetch_related("session__source"))
    comments.mark_detached(threads)
    in_subagents = [thread for thread in threads if thread.session_id != session.pk]
    context = {
        "session": session,
        "tab": "comments",
        "threads": [thread for thread in threads if thread.session_id == session.pk],
        "in_subagents": sorted(in_subagents, key=lambda thread: thread.session_id),
        "step": step,
        "quote": quote_of(step) if step else "",
    }
    return render(request, "reviews/comments.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def thread(request: SignedInRequest, thread_id: int) -> HttpResponse:
    thread = visible_thread(request.user, thread_id)
    if request.method != "POST":
        comments.mark_detached([thread])
        if thread.step_key and not thread.detached:
            return redirect(_beside_its_step(thread))
        return redirect(_listed(thread.session, thread_id))
    require_reviewer(request.user)
    try:
        _act(request, thread)
    except Conflict as error:
        if not request.htmx:
            raise
        return _answer(request, thread.session, thread_id, str(error))
    if not request.htmx and "in_margin" in request.POST:
        return redirect(_beside_its_step(thread))
    return _answer(request, thread.session, thread_id)


def _act(request: SignedInRequest, thread: Thread) -> None:
    form, user = request.POST, request.user
    match act := form.get("do"):
        case "reply":
            comments.reply(thread, form.get("body", ""), by=user)
        case "resolve" | "reopen":
            comments.resolve_thread(thread, act == "resolve", by=user)
        case "assign":
            comments.assign_thread(thread, form.get("assignee", ""), previous=form.get("previous"), by=user)
        case "edit" | "delete":
            comment = get_object_or_404(thread.comments, pk=typed_number("comment", form.get("comment", "")))
            if act == "delete":
                comments.delete_comment(comment, by=user)
            else:
                revision = typed_number("revision", form.get("revision", ""))
                comments.edit_comment(comment, form.get("body", ""), revision, by=user)
        case _:
            raise Invalid("do", "Say what to do with the thread.")


def _answer(request: SignedInRequest, session: Session, thread_id: int, error: str = "") -> HttpResponse:
    if not request.htmx:
        return redirect(_listed(session, thread_id))
    if thread := comments.with_comments(session.threads.filter(pk=thread_id)).first():
        comments.mark_detached([thread])
    in_margin = "in_margin" in request.POST
    context = {
        "session": session,
        "thread": thread,
        "error": error,
        "in_margin": in_margin,
        "tab": "transcript" if in_margin else "comments",
        "page_session": _session_of_page(request),
    }
    return render(request, "reviews/_changed_thread.html", context, status=409 if error else 200)


def _session_of_page(request: SignedInRequest) -> Session | None:
    """Its tab counts the thread. A subagent's threads also show on its parent's pages."""
    with suppress(Http404):
        if session_id := resolve(urlsplit(request.htmx.current_url_abs_path or "").path).kwargs.get("session_id"):
            return visible_session(request.user, session_id)
    return None


def _beside_its_step(thread: Thread) -> str:
    return f"{thread.session.get_absolute_url()}?{urlencode({'step': thread.step_key})}"


def _listed(session: Session, thread_id: int) -> str:
    return f"{reverse('reviews:comments', args=[session.pk])}#thread-{thread_id}"
