"""Links whose destination is worked out only when they are followed."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from apps.accounts.access import SignedInRequest
from apps.core.paging import ordered
from apps.lib.errors import Invalid, NotFound
from apps.sessions import shape
from apps.sessions.access import visible_session
from apps.sessions.filters import filtered_sessions, order_of
from apps.sessions.links import carrying
from apps.sessions.models import PROMPTS
from apps.sessions.views.parameters import number_in
from apps.sessions.windows import FAILURES, steps_between
from apps.stores.records import Kind, Status

TARGETS = {"prompt": PROMPTS, "failure": FAILURES}


def jump(request: SignedInRequest, session_id: int) -> HttpResponse:
    """To the nearest prompt or failure after or before a position. A script is told when there is none."""
    session = visible_session(request.user, session_id)
    target = request.GET.get("to", "")
    if target not in TARGETS:
        raise Invalid("to", f"Give one of {', '.join(TARGETS)}.")
    if before := number_in(request, "before"):
        step = steps_between(session, 1, before - 1).filter(TARGETS[target]).last()
    else:
        step = steps_between(session, number_in(request, "after") + 1).filter(TARGETS[target]).first()
    url = carrying(request, session.get_absolute_url(), step=step and step.key, show=request.GET.get("show"))
    if request.htmx:
        return HttpResponse(headers={"HX-Redirect": url}) if step else HttpResponse(status=204)
    return redirect(url)


def shape_column(request: SignedInRequest, session_id: int, column: int) -> HttpResponse:
    """To the step that gave a column of the Shape strip its mark, or else to the column's first."""
    session = visible_session(request.user, session_id)
    own = session.steps.own()
    count = own.count()
    if column >= min(shape.COLUMNS, count):
        raise NotFound("The session has no such part.")
    steps = list(own[shape.steps_in_column(column, count)])
    step = min(steps, key=lambda step: (step.kind != Kind.COMPACTION, step.status != Status.FAILED))
    return redirect(carrying(request, session.get_absolute_url(), step=step.key))


def neighbour(request: SignedInRequest, session_id: int, offset: int) -> HttpResponse:
    """To the next or previous session of the list that the query describes; from a subagent, to its sibling."""
    session = visible_session(request.user, session_id)
    listed = ordered(filtered_sessions(request.user, request.GET), order_of(request.GET))
    if not listed.filter(pk=session.pk).exists():
        unfiltered = ordered(filtered_sessions(request.user, ""), order_of(""))
        listed = session.parent.children.order_by("started_at", "pk") if session.parent else unfiltered
    ids = list(listed.values_list("pk", flat=True))
    at = ids.index(session.pk) + offset if session.pk in ids else -1
    if 0 <= at < len(ids):
        return redirect("sessions:transcript", ids[at])
    messages.info(request, f"This is the {'last' if offset > 0 else 'first'} session in the list.")
    return redirect(session)
