from itertools import chain

from django.http import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.core.paging import ordered, page_of, page_of_list, paging_of
from apps.core.tables import Table, batches_of
from apps.tools.files import FileFilters, OneFile, changed_files, edits_in, file_totals, history, mentions, with_prompts
from apps.tools.tables.files import edit_columns, file_columns, mention_columns
from apps.usage.paging import page_of_ranking
from apps.usage.views.filter_bar import FilterBar, read_filters, wants_csv

EDITS_A_PAGE = 20
DIFF_LINES_SHOWN = 60
DIFF_CHARACTERS_SHOWN = 12_000


@require_safe
def files(request: SignedInRequest) -> HttpResponseBase:
    asked, bar = read_filters(request, FileFilters)
    rows = changed_files(bar.scope, asked)
    columns = file_columns(bar, asked.sort)
    if wants_csv(request):
        return Table(columns, rows.iterator()).download("files")
    page = page_of_ranking(lambda limit, offset: rows[offset : offset + limit], paging_of(request))
    has_older = not page["items"] and changed_files(bar.scope.between(None, None), asked).exists()
    context = {"bar": bar, "asked": asked, "table": Table(columns, page["items"]), "page": page, "has_older": has_older}
    return render(request, "tools/files.html", context)


@require_safe
def file_edits(request: SignedInRequest) -> HttpResponseBase:
    asked, bar = read_filters(request, OneFile)
    edits = history(edits_in(bar.scope, asked.path))
    if wants_csv(request):
        every = chain.from_iterable(map(with_prompts, batches_of(ordered(edits, "-at_ms"))))
        return Table(edit_columns(bar.scope.zone), every).download("edits")
    page = page_of(edits, paging_of(request, EDITS_A_PAGE), "-at_ms")
    changes = [(change, *_start_of(change.diff)) for change in with_prompts(page["items"])]
    return render(request, "tools/file_edits.html", {**_file(bar, asked), "page": page, "changes": changes})


@require_safe
def file_mentions(request: SignedInRequest) -> HttpResponseBase:
    asked, bar = read_filters(request, OneFile)
    found = mentions(bar.scope, asked.path)
    columns = mention_columns(bar.scope.zone)
    if wants_csv(request):
        return Table(columns, found).download("mentions")
    page = page_of_list(found, paging_of(request))
    context = {**_file(bar, asked), "page": page, "table": Table(columns, page["items"])}
    return render(request, "tools/file_mentions.html", context)


def _file(bar: FilterBar, asked: OneFile) -> dict[str, object]:
    return {"bar": bar, "asked": asked, "totals": file_totals(edits_in(bar.scope, asked.path))}


def _start_of(diff: str) -> tuple[str, bool]:
    """Return the start of a diff, and whether there is more."""
    start = "\n".join(diff[:DIFF_CHARACTERS_SHOWN].split("\n")[:DIFF_LINES_SHOWN])
    return start, len(start) < len(diff)
