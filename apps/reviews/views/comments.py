from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import resolve, reverse
from django.views.decorators.http import require_http_methods

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.accounts.models import User
from apps.lib.errors import Conflict, Invalid
from apps.reviews import comments
from apps.reviews.access import visible_thread
from apps.reviews.input_checks import typed_number
from apps.reviews.mentions import mention_warnings
from apps.reviews.models import Comment, Thread
from apps.reviews.quotes import quote_of, step_with_key
from apps.reviews.subagents import subagent_comments
from apps.sessions.access import visible_session
from apps.sessions.models import Session


@require_http_methods(["GET", "HEAD", "POST"])
def session_comments(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    if request.method == "POST":
        body, step_key = request.POST.get("body", ""), request.POST.get("step_key", "")
        comment = comments.start_thread(session, body, step_key=step_key, by=request.user)
        return _answer(request, comment.thread, warnings=mention_warnings(comment))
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
        beside_its_step = bool(thread.step_key) and not thread.detached
        return redirect(_address(thread, beside_its_step, unfolded=True))
    require_reviewer(request.user)
    try:
        written = _act(request.POST, thread, request.user)
    except Conflict as error:
        if not request.htmx:
            raise
        return _answer(request, thread, error=str(error))
    return _answer(request, thread, warnings=mention_warnings(written) if written else ())


def _act(form: QueryDict, thread: Thread, user: User) -> Comment | None:
    """Does what the form names, and returns the comment if it wrote one."""
    match form.get("do"):
        case "reply":
            return comments.reply(thread, form.get("body", ""), by=user)
        case "edit":
            revision = typed_number("revision", form.get("revision", ""))
            return comments.edit_comment(_named_comment(form, thread), form.get("body", ""), revision, by=user)
        case _:
            _change(form, thread, user)
            return None


@transaction.atomic
def _change(form: QueryDict, thread: Thread, user: User) -> None:
    """These act on the thread as it was read, so they could undo or bury what someone has done since."""
    comments.require_as_seen(thread, form.get("shown"))
    match act := form.get("do"):
        case "resolve" | "reopen":
            comments.resolve_thread(thread, act == "resolve", by=user)
        case "assign":
            comments.assign_thread(thread, form.get("assignee", ""), by=user)
        case "delete":
            comments.delete_comment(_named_comment(form, thread), by=user)
        case _:
            raise Invalid("do", "Say what to do with the thread.")


def _named_comment(form: QueryDict, thread: Thread) -> Comment:
    return get_object_or_404(thread.comments, pk=typed_number("comment", form.get("comment", "")))


def _answer(
    request: SignedInRequest, changed: Thread, *, error: str = "", warnings: Sequence[str] = ()
) -> HttpResponse:
    in_margin = "in_margin" in request.POST
    unfolded = bool(error) or request.POST.get("do") != "resolve"
    if not request.htmx:
        for warning in warnings:
            messages.warning(request, warning)
        return redirect(_address(changed, in_margin, unfolded=unfolded))
    session = changed.session
    if thread := comments.with_comments(session.threads.filter(pk=changed.pk)).first():
        comments.mark_detached([thread])
    context = {
        "session": session,
        "thread": thread,
        "error": error,
        "warnings": warnings,
        "unfolded": unfolded,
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


def _address(thread: Thread, beside_its_step: bool, *, unfolded: bool) -> str:
    """Where a thread shows. A resolved one is folded there, unless the address names it."""
    query = {"thread": str(thread.pk)} if unfolded and thread.resolved_by_id else {}
    if beside_its_step:
        return reverse("sessions:transcript", args=[thread.session_id], query={"step": thread.step_key, **query})
    return reverse("reviews:comments", args=[thread.session_id], query=query, fragment=f"thread-{thread.pk}")
