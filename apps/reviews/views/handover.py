from dataclasses import dataclass, replace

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
from apps.lib.errors import Conflict, Invalid
from apps.reviews import handover, queues, saved_filters
from apps.reviews.access import visible_queue
from apps.reviews.input_checks import typed_number
from apps.reviews.queue_warnings import warnings_of
from apps.reviews.views.answers import go_back, go_to
from apps.sessions.access import visible_session
from apps.sessions.filters import chosen_filters
from apps.sessions.models import Session


@dataclass(frozen=True, slots=True)
class ActionResult:
    """What an action did, in words."""

    done: str = ""
    warning: str = ""
    error: str = ""

    @property
    def status(self) -> int:
        return 409 if self.error else 200


@require_POST
def change_session(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    outcome = _attempt(request, [session])
    if not request.htmx:
        return go_back(request, session.get_absolute_url())
    context = {"session": session, "error": outcome.error, "warning": outcome.warning}
    return render(request, "reviews/_handed_over.html", context, status=outcome.status)


@require_POST
def change_ticked(request: SignedInRequest) -> HttpResponse:
    require_reviewer(request.user)
    ids = [typed_number("session", value) for value in request.POST.getlist("session")]
    sessions = handover.picked_sessions(request.user, ids)
    if request.POST.get("queue") == "new":
        return go_to(request, f"{reverse('reviews:new_queue')}?{urlencode({'session': ids}, doseq=True)}")
    outcome = _attempt(request, sessions)
    if not request.htmx:
        return go_back(request, _list_url(request.POST.get("list_query", "")))
    context = {"sessions": sessions, "outcome": outcome}
    return reswap(render(request, "reviews/_ticked_changed.html", context, status=outcome.status), "none")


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


def _attempt(request: SignedInRequest, sessions: list[Session]) -> ActionResult:
    """Carries out the form. Where the page will be loaded anew, the outcome is left for it as messages."""
    try:
        outcome = _act(request.POST, sessions, request.user)
    except Conflict as conflict:
        outcome = ActionResult(error=str(conflict))
    if not request.htmx:
        # Django drops a message that is empty.
        messages.success(request, outcome.done)
        messages.warning(request, outcome.warning)
        messages.error(request, outcome.error)
    return outcome


def _act(form: QueryDict, sessions: list[Session], user: User) -> ActionResult:
    """Does what the pressed button names."""
    require_reviewer(user)
    total = len(sessions)
    if (name := form.get("assignee")) is not None:
        count = handover.assign(sessions, name, previous=_assignees_shown(form, sessions), by=user)
        name = name or "nobody"
        return _counts(count, total, f"Assigned {_these(count)} to {name}.", f"already assigned to {name}")
    if (grade := form.get("verdict")) is not None:
        count = handover.give_verdict(sessions, grade, by=user)
        if grade:
            return _counts(count, total, f"Marked {_these(count)} as {grade}.", f"already marked as {grade}")
        return _counts(count, total, f"Took back your verdict on {_these(count)}.", "without a verdict of yours")
    if (queue_id := form.get("queue")) is not None:
        queue = visible_queue(user, typed_number("queue", queue_id))
        count = queues.add_sessions(queue, sessions, by=user)
        outcome = _counts(count, total, f"Added {_these(count)} to {queue}.", f"already in {queue}")
        if count:
            return replace(outcome, warning=" ".join(warnings_of([queue], user)[queue.pk]))
        return outcome
    if not (tags := [tag for tag in form.get("tags", "").split(",") if tag.strip()]):
        raise Invalid("tags", "Name a tag.")
    if "untag" in form:
        count = handover.change_tags(sessions, remove=tags, by=user)
        return _counts(count, total, f"Untagged {_these(count)}.", "not tagged that way")
    count = handover.change_tags(sessions, add=tags, by=user)
    return _counts(count, total, f"Tagged {_these(count)}.", "already tagged that way")


def _assignees_shown(form: QueryDict, sessions: list[Session]) -> dict[int, str] | None:
    """By session id. A page says that it tells them, and then has a field for each session that had one."""
    if "tells_assignees" not in form:
        return None
    return {session.pk: form.get(f"assignee_of_{session.pk}", "") for session in sessions}


def _counts(changed: int, total: int, done: str, state_of_the_rest: str) -> ActionResult:
    """Claims only the sessions that changed, and says why the rest did not."""
    rest = f"{counted(total - changed, 'session was,sessions were')} {state_of_the_rest}."
    if not changed:
        return ActionResult(warning=f"Nothing changed: {rest}")
    return ActionResult(done if changed == total else f"{done} {rest}")


def _these(count: int) -> str:
    return counted(count, "session")


def _list_url(query: str) -> str:
    return f"{reverse('sessions:list')}?{urlencode(chosen_filters(query))}".removesuffix("?")
