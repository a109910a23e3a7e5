"""The list of configs, of one kind or of all."""

from collections import Counter

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_GET

from apps.accounts.access import SignedInRequest
from apps.configfiles.schema import ConfigKind
from apps.configs.listing import FLAGS, Row, holding, rows_of, scaffolded_format, visible_entries
from apps.configs.models import SECTIONS
from apps.configs.scan import UNIT
from apps.core.paging import page_of_list, paging_of
from apps.sources.models import Problem
from apps.stores.registry import FORMATS

PAGE_SIZE = 200
VIEWS = ("", *FLAGS, "deleted")


@require_GET
def entries(request: SignedInRequest, kind: ConfigKind | None = None) -> HttpResponse:
    words = request.GET.get("q", "")
    source = request.GET.get("source", "")
    show = request.GET.get("show", "")
    if show not in VIEWS:
        show = ""
    everything = list(visible_entries(request.user))
    of_kind = [entry for entry in everything if kind in (None, entry.kind)]
    chosen = [entry for entry in holding(of_kind, words) if source in ("", str(entry.source_id))]
    chosen.sort(key=lambda entry: (list(SECTIONS).index(ConfigKind(entry.kind)), entry.name.casefold(), entry.pk))
    rows = rows_of(chosen, request.user)
    page = page_of_list(_in_view(rows, show), paging_of(request, PAGE_SIZE))
    present = Counter(entry.kind for entry in everything if not entry.gone)
    problems = Problem.objects.visible_to(request.user).filter(unit__startswith=UNIT).select_related("source")
    scaffolded, _ = scaffolded_format()
    context = {
        "kind": kind,
        "section": SECTIONS[kind] if kind else {"title": "Configs", "noun": "config"},
        "api_route": f"api:{SECTIONS[kind].api_route}_list" if kind else "api:list_configs",
        "api_query": _api_query(words, source, show),
        "tabs": [(each, section, present[each]) for each, section in SECTIONS.items()],
        "rows": page["items"],
        "unfiltered": present[kind] if kind else present.total(),
        "next": page["next"],
        "counts": {name or "present": len(_in_view(rows, name)) for name in VIEWS},
        "asked": {"q": words, "source": source, "show": show},
        "sources": sorted({entry.source for entry in everything}, key=lambda each: (each.name, each.pk)),
        "problems": problems[:20],
        "formats": [each.label for each in FORMATS.values() if each.has_sessions and each.configs.dialects],
        "scaffolded": scaffolded,
    }
    return render(request, "configs/list.html", context)


def _in_view(rows: list[Row], show: str) -> list[Row]:
    listed = [row for row in rows if row.entry.gone == (show == "deleted")]
    return list(filter(FLAGS[show], listed)) if show in FLAGS else listed


def _api_query(words: str, source: str, show: str) -> str:
    filters = {"q": words, "source_id": source}
    if show == "deleted":
        filters["gone"] = "true"
    else:
        filters["flag"] = show
    return urlencode({name: value for name, value in filters.items() if value})
