"""What an open page of a session asks, again and again, to keep showing what a reload would."""

from collections.abc import Sequence

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.accounts.access import SignedInRequest
from apps.sessions.access import visible_session
from apps.sessions.folds import Block
from apps.sessions.models import Session, Step
from apps.sessions.subagents import subagents_version
from apps.sessions.views.parameters import asked_show, asked_terms, number_in
from apps.sessions.views.transcript import shown_blocks, window_context
from apps.sessions.windows import MAX_WINDOW_STEPS, Window, blocks_near, steps_between, window_after
from apps.stores.calls import Verb, verb_of
from apps.stores.records import Kind

NO_CHANGE = 204
START_AGAIN = 205


def changed(request: SignedInRequest, session_id: int) -> HttpResponse:
    """For a page that is drawn whole, such as the trace."""
    return HttpResponse(status=NO_CHANGE if _is_current(request, session_id) else START_AGAIN)


def steps(request: SignedInRequest, session_id: int) -> HttpResponse:
    """What changed since a revision, for a transcript that holds the steps from `first` to `after`.

    `to=end` asks for new steps too, and `nested` is for a subagent's steps inside the call that launched it.
    """
    if _is_current(request, session_id):
        return HttpResponse(status=NO_CHANGE)
    session = visible_session(request.user, session_id)
    version = subagents_version(session)
    show = asked_show(request)
    first = number_in(request, "first") or 1
    last = number_in(request, "after")
    held = steps_between(session, first, last)
    rewritten = list(held.filter(revision__gt=_revision(request))[: MAX_WINDOW_STEPS + 1])
    if len(rewritten) > MAX_WINDOW_STEPS:
        return HttpResponse(status=START_AGAIN)
    added = window_after(session, last, show) if request.GET.get("to") == "end" else Window([])
    blocks = blocks_near(session, [*rewritten, *added.steps], range(first, max(last, added.last) + 1), show)
    found = Window(blocks, has_later=added.has_later)
    has_subagent_news = version != request.GET.get("subagents", "")
    launches = _launches(session, first, last, show) if has_subagent_news else []
    context = {
        **window_context(request, session, found, show),
        "tab": "transcript",
        "subagents_version": version,
        "dropped": [step.position for step in set(rewritten) - set(found.steps)],
        "launches": shown_blocks(session, Window([Block([step]) for step in launches]), asked_terms(request)),
    }
    return render(request, "sessions/_live.html", context)


def _is_current(request: SignedInRequest, session_id: int) -> bool:
    """Whether the page shows the latest revision. It is asked several times a second, so it reads little."""
    fields = ("revision", "subagent_count", "total_cost_microdollars")
    session = get_object_or_404(Session.objects.visible_to(request.user).only(*fields), pk=session_id)
    return (session.revision, subagents_version(session)) == (_revision(request), request.GET.get("subagents", ""))


def _revision(request: SignedInRequest) -> int:
    return number_in(request, "revision", 2**31 - 1)


def _launches(session: Session, first: int, last: int, show: str) -> Sequence[Step]:
    """The last calls in a range that may have launched a subagent. Their rows show its figures."""
    calls = steps_between(session, first, last, show).filter(kind=Kind.CALL)
    keys = set(session.children.values_list("launched_by", flat=True))
    ids = []
    for pk, key, name in calls.values_list("pk", "key", "name"):
        if key in keys or verb_of(name) in (Verb.SUBAGENT, Verb.SKILL):
            ids.append(pk)
    return list(calls.filter(pk__in=ids[-MAX_WINDOW_STEPS:]))
