from typing import Any

from ninja import Query, Router

from apps.accounts.access import SignedInRequest
from apps.core.paging import Paging, page_of_list
from apps.search.find import find_steps, snippets_of
from apps.search.query import parse
from apps.search.results import Order, Results, search
from apps.search.schemas import FindOut, SearchOut
from apps.sessions.access import visible_session

router = Router(tags=["Search"])


@router.get("/search", response=SearchOut)
def search_everything(request: SignedInRequest, paging: Query[Paging], q: str = "", sort: Order = "best") -> Results:
    """One item per session, subagents included. `q` takes words, `"a phrase"`, `-word` and `name:value` filters."""
    return search(request.user, parse(q), limit=paging.limit, cursor=paging.cursor, order=sort)


@router.get("/sessions/{session_id}/find", response=FindOut)
def find_in_session(request: SignedInRequest, session_id: int, paging: Query[Paging], q: str = "") -> dict[str, Any]:
    """The session's matching steps, in order."""
    query = parse(q)
    found = find_steps(visible_session(request.user, session_id), query)
    page = page_of_list(found.ids, paging)
    return {
        "items": snippets_of(page["items"], query),
        "next": page["next"],
        "total": len(found.ids),
        "partial": found.partial,
        "apart": found.apart,
        "shortened": query.shortened,
    }
