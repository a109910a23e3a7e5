from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.accounts.models import User
from apps.core.confirming import NotAsShown
from apps.core.forms import show_refusal
from apps.core.templatetags.formats import counted
from apps.lib.errors import Invalid
from apps.reviews import queues
from apps.reviews.access import visible_queue
from apps.reviews.forms import EditQueueForm, FilteredQueueForm, QueueForm
from apps.reviews.handover import picked_sessions
from apps.reviews.input_checks import typed_number
from apps.reviews.models import Queue
from apps.reviews.queue_warnings import warnings_of
from apps.reviews.result_tables import listed_sessions
from apps.reviews.results import progress_of, results_of
from apps.reviews.saved_filters import checked_query, visible_filters
from apps.reviews.views.answers import go_to
from apps.sessions.filters import filtered_sessions

ITEMS_PER_PAGE = 50
SAVED_FILTERS_COUNTED = 5  # Each count is a query.


@require_safe
def queue(request: SignedInRequest, queue_id: int) -> HttpResponse:
    user = request.user
    queue = visible_queue(user, queue_id)
    results = results_of(queue, user)
    question = request.GET.get("question", "")
    answer = request.GET.get("answer", "")
    listed = listed_sessions(queue, user, results, question, answer)
    context = {
        "queue": queue,
        "rubric": queue.rubric,
        "progress": progress_of([queue], user)[queue.pk],
        "results": results,
        "page": Paginator(listed, ITEMS_PER_PAGE).get_page(request.GET.get("page")),
        "asked": next((each.question for each in results.spreads if answer and each.question.key == question), None),
        "narrowing": urlencode({"question": question, "answer": answer}) if answer else "",
        "warnings": warnings_of([queue], user)[queue.pk],
        "can_manage": queues.can_manage(queue, user),
    }
    return render(request, "reviews/queue.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def new_queue(request: SignedInRequest) -> HttpResponse:
    user = request.user
    require_reviewer(user)
    ids = [typed_number("session", value) for value in request.GET.getlist("session")]
    sessions, query = picked_sessions(user, ids) if ids else [], checked_query(user, request.GET.get("query", ""))
    initial = {"reviewers": [user.username], "query": query, "sample_size": 20}
    form = (QueueForm if sessions else FilteredQueueForm)(request.POST or None, initial=initial)
    if not sessions:
        form.offer("query", _queries(user, query))
    if form.is_valid():
        try:
            made = queues.create_queue(sessions=sessions, by=user, **form.cleaned_data)
            return go_to(request, made.get_absolute_url())
        except Invalid as error:
            show_refusal(form, error)
    return _form_page(request, form, {"sessions": sessions})


@require_http_methods(["GET", "HEAD", "POST"])
def edit_queue(request: SignedInRequest, queue_id: int) -> HttpResponse:
    queue = visible_queue(request.user, queue_id)
    queues.require_manager(queue, request.user)
    form = _save_edit(request, queue) if request.method == "POST" else EditQueueForm(None, queue)
    if form.is_valid():
        return go_to(request, queue.get_absolute_url())
    queue.refresh_from_db()
    context = {"queue": queue, "loss": queues.loss_of(queue, request.user)}
    return _form_page(request, form, context)


@transaction.atomic
def _save_edit(request: SignedInRequest, queue: Queue) -> EditQueueForm:
    """The form is compared with the queue under its lock, so that no change can come between."""
    queues.lock_queue(queue)
    form = EditQueueForm(request.POST, queue)
    if form.is_valid():
        try:
            queues.change_queue(queue, by=request.user, **form.changes)
        except Invalid as error:
            show_refusal(form, error)
    return form


@require_POST
def refill(request: SignedInRequest, queue_id: int) -> HttpResponse:
    queue = visible_queue(request.user, queue_id)
    added = queues.add_matches(queue, by=request.user)
    messages.info(request, f"Added {counted(added, 'session')}." if added else "The filter matches nothing new.")
    return redirect(queue)


@require_POST
def delete_queue(request: SignedInRequest, queue_id: int) -> HttpResponse:
    queue = visible_queue(request.user, queue_id)
    try:
        queues.delete_queue(queue, by=request.user, shown=request.POST.get("shown"))
    except NotAsShown as error:
        messages.warning(request, str(error))
        return redirect(f"{reverse('reviews:edit_queue', args=[queue.pk])}?deleting=true")
    messages.success(request, f"Deleted {queue}.")
    return redirect("reviews:inbox")


def _queries(user: User, current: str) -> list[tuple[str, str]]:
    """Of the saved filters, a person's own come first, and the newest of those first."""
    names = {"": "All sessions", "unreviewed=true": "Unreviewed", "failing=true": "Failing", "costly=true": "Costly"}
    saved = sorted(visible_filters(user), key=lambda each: (each.owner_id != user.pk, -each.pk))
    with_count = {*names, current, *(each.query for each in saved[:SAVED_FILTERS_COUNTED])}
    for each in saved:
        names.setdefault(each.query, each.name)
    names.setdefault(current, "The list as you filtered it")
    return [
        (query, f"{name} ({filtered_sessions(user, query).count():,})" if query in with_count else name)
        for query, name in names.items()
    ]


def _form_page(request: SignedInRequest, form: QueueForm, context: dict[str, Any]) -> HttpResponse:
    template = "reviews/_queue_form.html" if request.htmx else "reviews/queue_form.html"
    return render(request, template, context | {"form": form}, status=422 if form.errors else 200)
