from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest
from apps.lib.errors import Conflict, Invalid, NotFound
from apps.reviews import leavers
from apps.reviews.comments import with_comments
from apps.reviews.handover import assign
from apps.reviews.inbox import assigned_sessions, assigned_threads, notifications, waiting_count
from apps.reviews.input_checks import typed_number
from apps.reviews.models import Queue
from apps.reviews.queue_warnings import warnings_of
from apps.reviews.results import progress_of

SHOWN = 100


@require_safe
def inbox(request: SignedInRequest) -> HttpResponse:
    user = request.user
    membership = Queue.reviewers.through.objects.filter(queue=OuterRef("pk"), user=user)
    visible = Queue.objects.visible_to(user).annotate(is_mine=Exists(membership)).prefetch_related("reviewers")
    queues = list(visible.order_by("closed", "-is_mine", "-pk"))
    progress = progress_of(queues, user)
    warnings = warnings_of(queues, user)
    context = {
        "count": waiting_count(user),
        "shown": SHOWN,
        "assignments": assigned_sessions(user)[:SHOWN],
        "threads": with_comments(assigned_threads(user))[:SHOWN],
        "notifications": notifications(user)[:SHOWN],
        "queues": [(queue, progress[queue.pk], warnings[queue.pk]) for queue in queues],
        "leavers": leavers.left_work(user).items(),
        "left": sum(each.left_for_me for each in progress.values()),
    }
    return render(request, "reviews/inbox.html", context)


@require_POST
def dismiss(request: SignedInRequest) -> HttpResponse:
    """Clears one assigned session, one notification, or every notification up to the newest that was shown."""
    user, form = request.user, request.POST
    if "session" in form:
        for assignment in assigned_sessions(user).filter(pk=typed_number("session", form.get("session", ""))):
            assign([assignment.session], "", previous={assignment.pk: user.username}, by=user)
    elif "up_to" in form:
        notifications(user).filter(pk__lte=typed_number("up_to", form.get("up_to", ""))).delete()
    else:
        notifications(user).filter(pk=typed_number("notification", form.get("notification", ""))).delete()
    return redirect("reviews:inbox")


@require_POST
def hand_on(request: SignedInRequest) -> HttpResponse:
    form = request.POST
    successor = form.get("to", "")
    try:
        work = leavers.hand_on(form.get("person", ""), successor, shown=form.get("shown"), by=request.user)
    except Invalid as error:
        messages.error(request, f"Nothing was handed on. {error.message}")
    except (Conflict, NotFound) as error:
        messages.warning(request, str(error))
    else:
        messages.success(request, f"Handed {work} on to {successor}.")
    return redirect("reviews:inbox")
