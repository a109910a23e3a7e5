from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_http_methods

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.reviews import comments
from apps.reviews.access import visible_thread
from apps.reviews.models import Thread
from apps.reviews.quotes import quote_of, step_with_key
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
    threads = list(comments.with_comments(session.threads.all()))
    comments.mark_detached(session, threads)
    context = {"session": session, "tab": "comments", "threads": threads, "step": step}
    return render(request, "reviews/comments.html", context | {"quote": quote_of(step) if step else ""})


@require_http_methods(["GET", "HEAD", "POST"])
def thread(request: SignedInRequest, thread_id: int) -> HttpResponse:
    thread = visible_thread(request.user, thread_id)
    if request.method != "POST":
        comments.mark_detached(thread.session, [thread])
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
        comments.mark_detached(session, [thread])
    in_margin = "in_margin" in request.POST
    context = {
        "session": session,
        "thread": thread,
        "error": error,
        "in_margin": in_margin,
        "tab": "transcript" if in_margin else "comments",
        # A subagent's steps also show inside its parent's page, whose tab counts the parent's comments.
        "is_own_page": (request.htmx.current_url_abs_path or "").startswith(session.get_absolute_url()),
    }
    return render(request, "reviews/_changed_thread.html", context, status=409 if error else 200)


def _beside_its_step(thread: Thread) -> str:
    return f"{thread.session.get_absolute_url()}?{urlencode({'step': thread.step_key})}"


def _listed(session: Session, thread_id: int) -> str:
    return f"{reverse('reviews:comments', args=[session.pk])}#thread-{thread_id}"
