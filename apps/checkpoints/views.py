from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.checkpoints import comparison
from apps.checkpoints.graph import strips
from apps.checkpoints.lineage import default_base, find_checkpoint, links_of, rows_of
from apps.checkpoints.models import Checkpoint
from apps.sessions.access import visible_session
from apps.sessions.models import Session
from apps.sessions.raw import MAX_SHOWN_CHARACTERS, records_at

ROWS_PER_PAGE = 100
MAX_CHANGES = 200
VIEWS = ("changes", "state", "raw")


@require_safe
def lineage(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    context: dict[str, Any] = {"session": session, "tab": "checkpoints"}
    if links := links_of(session):
        latest = session.checkpoints.filter(gone=False).order_by("position").values_list("key", flat=True).last()
        checkpoint = find_checkpoint(session, request.GET.get("checkpoint") or latest or links[0].key)
        row = next(row for row, link in enumerate(links) if link.key == checkpoint.key)
        page = Paginator(links, ROWS_PER_PAGE).get_page(request.GET.get("page") or row // ROWS_PER_PAGE + 1)
        rows = rows_of(session, page)
        drawn = zip(rows, strips(links, page.start_index() - 1, len(rows)), strict=False)
        context |= {"page": page, "rows": rows, "drawn": list(drawn), "latest_key": latest}
        context |= _panel(request, session, checkpoint)
    return render(request, "checkpoints/lineage.html", context)


def _panel(request: SignedInRequest, session: Session, checkpoint: Checkpoint) -> dict[str, Any]:
    show = request.GET["show"] if request.GET.get("show") in VIEWS else VIEWS[0]
    usual = default_base(checkpoint)
    chosen = find_checkpoint(session, request.GET["against"]) if request.GET.get("against") else None
    context = {"checkpoint": checkpoint, "show": show, "views": VIEWS, "usual": usual, "chosen": chosen}
    if show == "raw":
        return context | {"records": records_at(session, [checkpoint.raw_spans])[0]}
    if show == "state":
        state = comparison.indented(checkpoint.state)
        return context | {"state": state[:MAX_SHOWN_CHARACTERS], "truncated": len(state) > MAX_SHOWN_CHARACTERS}
    compared = comparison.compare(chosen or usual, checkpoint)
    return context | {
        "base": chosen or usual,
        "changes": [comparison.shown(change, session.source.format) for change in compared.changes[:MAX_CHANGES]],
        "more_changes": max(0, len(compared.changes) - MAX_CHANGES),
        "unchanged_keys": compared.unchanged_keys,
    }
