from bisect import bisect_left, bisect_right
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import SignedInRequest
from apps.search.filters import Filter, reversed_dates
from apps.search.find import Found, find_steps, snippets_of
from apps.search.query import MAX_LENGTH, MAX_PARTS, Query, parse
from apps.search.results import Order, search
from apps.sessions.access import visible_session
from apps.sessions.links import carrying
from apps.sessions.models import Session, Step

SESSIONS_PER_PAGE = 20
LISTED_STEPS = 30


def results(request: SignedInRequest) -> HttpResponse:
    query, cursor = parse(request.GET.get("q", "")), request.GET.get("cursor")
    order: Order = "newest" if request.GET.get("sort") == "newest" else "best"
    found = search(request.user, query, limit=SESSIONS_PER_PAGE, cursor=cursor, order=order)
    context = {"query": query, "results": found, "order": order, "cursor": cursor, "chips": _chips(query)}
    context |= {"max_length": MAX_LENGTH, "max_parts": MAX_PARTS, "reversed_dates": reversed_dates(query.filters)}
    if query.filters and query.terms and not (found.items or found.others or found.partial or cursor):
        wider = parse(" ".join(term.typed for term in (*query.terms, *query.excluded)))
        context |= {"wider_query": wider.text, "wider": search(request.user, wider, limit=SESSIONS_PER_PAGE)}
    return render(request, "search/_results.html" if request.htmx else "search/results.html", context)


def find(request: SignedInRequest, session_id: int) -> HttpResponse:
    """For htmx, the matches around the lit step. Otherwise, on to the next match."""
    session = visible_session(request.user, session_id)
    query = parse(request.GET.get("q", ""))
    found = find_steps(session, query)
    key = request.GET.get("step")
    current = session.steps.filter(key=key).first() if key else None
    context = _around(request, session, query, found, current.pk if current else 0)
    if request.htmx:
        return render(request, "search/_found.html", context)
    if query and not found.ids:
        messages.info(request, f"No step {'read so far ' * found.partial}matches “{query.text}”.")
    return redirect(context.get("next_url") or carrying(request, session.get_absolute_url(), step=key, q=query.text))


def _chips(query: Query) -> list[dict[str, str]]:
    """For each part that is more than a plain word: how it reads, and the query without it."""
    chips = []
    for part in query.parts:
        if isinstance(part, Filter):
            name, value = part.name, part.value
        elif part.negated or part.typed != part.text:
            name, value = "" if part.negated else "phrase", part.text
        else:
            continue
        chips.append({"name": f"{'not ' * part.negated}{name}".strip(), "value": value, "rest": query.without(part)})
    return chips


def _around(request: SignedInRequest, session: Session, query: Query, found: Found, step_id: int) -> dict[str, Any]:
    def link(key: str | None) -> str:
        return carrying(request, session.get_absolute_url(), step=key, q=query.text)

    if not (ids := found.ids):
        return {"query": query, "found": found}
    before, through = bisect_left(ids, step_id), bisect_right(ids, step_id)
    previous, following = ids[before - 1], ids[through % len(ids)]
    keys = dict(Step.objects.filter(pk__in=[previous, following]).values_list("pk", "key"))
    first = max(0, min(before - 3, len(ids) - LISTED_STEPS))
    listed = snippets_of(ids[first : first + LISTED_STEPS], query)
    return {
        "query": query,
        "found": found,
        "number": through if through > before else None,
        "previous_url": link(keys.get(previous)),
        "next_url": link(keys.get(following)),
        "listed": [(snippet, link(snippet.step_key)) for snippet in listed],
        "first": first + 1,
        "last": first + len(listed),
    }
