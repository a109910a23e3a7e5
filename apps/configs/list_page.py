"""The list of configs, of one kind or of all."""

from collections import Counter

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_GET

from apps.accounts.access import SignedInRequest
from apps.configfiles.schema import Kind
from apps.configs.listing import FLAGS, Row, holding, rows_of, visible_entries
from apps.configs.models import NOUNS, ROUTES
from apps.configs.scan import UNIT
from apps.core.paging import page_of_list, paging_of
from apps.sources.models import Problem

PAGE_SIZE = 200
TITLES = {
    Kind.AGENT: "Agents",
    Kind.MCP_SERVER: "MCP servers",
    Kind.SKILL: "Skills",
    Kind.INSTRUCTIONS: "Instructions",
    Kind.SETTINGS: "Settings",
}
API_ROUTES = {
    Kind.AGENT: "agents",
    Kind.MCP_SERVER: "mcp_servers",
    Kind.SKILL: "skills",
    Kind.INSTRUCTIONS: "instructions",
    Kind.SETTINGS: "daemon_settings",
}
VIEWS = ("", *FLAGS, "deleted")


@require_GET
def entries(request: SignedInRequest, kind: Kind | None = None) -> HttpResponse:
    everything = list(visible_entries(request.user))
    words, source, show = (request.GET.get(name, "") for name in ("q", "source", "show"))
    show = show if show in VIEWS else ""
    chosen = [e for e in holding(everything, words) if kind in (None, e.kind) and source in ("", str(e.source_id))]
    chosen.sort(key=lambda entry: (list(TITLES).index(Kind(entry.kind)), entry.name.casefold(), entry.pk))
    rows = rows_of(chosen, request.user)
    page = page_of_list(_in_view(rows, show), paging_of(request, PAGE_SIZE))
    present = Counter(entry.kind for entry in everything if not entry.gone)
    context = {
        "kind": kind,
        "title": TITLES[kind] if kind else "Configs",
        "noun": NOUNS[kind] if kind else "config",
        "api_route": f"api:{API_ROUTES[kind]}_list" if kind else "api:list_configs",
        "api_query": _api_query(words, source, show),
        "kinds": [
            {"kind": each, "title": title, "noun": NOUNS[each], "route": ROUTES[each], "count": present[each]}
            for each, title in TITLES.items()
        ],
        "groups": [
            (title, members)
            for each, title in TITLES.items()
            if (members := [row for row in page["items"] if row.entry.kind == each])
        ],
        "unfiltered": present[kind] if kind else present.total(),
        "new_route": kind and f"{ROUTES[kind]}:new",
        "next": page["next"],
        "counts": {name or "present": len(_in_view(rows, name)) for name in VIEWS},
        "asked": {"q": words, "source": source, "show": show},
        "sources": sorted({entry.source for entry in everything}, key=lambda each: (each.name, each.pk)),
        "problems": Problem.objects.visible_to(request.user)
        .filter(unit__startswith=UNIT)
        .select_related("source")[:20],
    }
    return render(request, "configs/list.html", context)


def _in_view(rows: list[Row], show: str) -> list[Row]:
    listed = [row for row in rows if row.entry.gone == (show == "deleted")]
    return list(filter(FLAGS[show], listed)) if show in FLAGS else listed


def _api_query(words: str, source: str, show: str) -> str:
    filters = {"q": words, "source_id": source} | ({"gone": "true"} if show == "deleted" else {"flag": show})
    return urlencode({name: value for name, value in filters.items() if value})
