"""The list of configs, of one kind or of all."""

from collections import Counter
from collections.abc import Callable

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from apps.accounts.access import SignedInRequest
from apps.configs.listing import Row, rows_of, visible_entries
from apps.configs.models import NOUNS, ROUTES
from apps.configs.scan import UNIT
from apps.core.paging import Paging, page_of_list
from apps.sources.models import Problem
from apps.stores.configs.schema import Kind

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
FLAGS: dict[str, Callable[[Row], bool]] = {
    "": lambda row: not row.entry.gone,
    "invalid": lambda row: not row.entry.gone and row.entry.is_invalid,
    "unused": lambda row: not row.entry.gone and row.figures.never_used,
    "failing": lambda row: not row.entry.gone and bool(row.figures.failures),
    "deleted": lambda row: row.entry.gone,
}


@require_GET
def entries(request: SignedInRequest, kind: Kind | None = None) -> HttpResponse:
    everything = list(visible_entries(request.user))
    words, source, show = (request.GET.get(name, "") for name in ("q", "source", "show"))
    chosen = [
        entry
        for entry in everything
        if kind in (None, entry.kind)
        and source in ("", str(entry.source_id))
        and words.casefold() in f"{entry.name}\n{entry.path}\n{entry.fields_json}".casefold()
    ]
    chosen.sort(key=lambda entry: (list(TITLES).index(Kind(entry.kind)), entry.name.casefold(), entry.pk))
    rows = rows_of(chosen, request.user)
    paging = Paging(limit=PAGE_SIZE, cursor=request.GET.get("cursor", "")[:2000] or None)
    page = page_of_list(list(filter(FLAGS.get(show, FLAGS[""]), rows)), paging)
    present = Counter(entry.kind for entry in everything if not entry.gone)
    context = {
        "kind": kind,
        "title": TITLES[kind] if kind else "Configs",
        "noun": NOUNS[kind] if kind else "config",
        "api_route": f"api:{API_ROUTES[kind or Kind.AGENT]}_list",
        "kinds": [
            {"kind": each, "title": title, "noun": NOUNS[each], "route": ROUTES[each], "count": present[each]}
            for each, title in TITLES.items()
        ],
        "groups": [
            (title, members)
            for each, title in TITLES.items()
            if (members := [row for row in page["items"] if row.entry.kind == each])
        ],
        "next": page["next"],
        "counts": {name or "present": sum(map(test, rows)) for name, test in FLAGS.items()},
        "asked": {"q": words, "source": source, "show": show if show in FLAGS else ""},
        "sources": sorted({entry.source for entry in everything}, key=lambda each: (each.name, each.pk)),
        "problems": Problem.objects.visible_to(request.user)
        .filter(unit__startswith=UNIT)
        .select_related("source")[:20],
    }
    return render(request, "configs/list.html", context)
