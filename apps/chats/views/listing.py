from collections import defaultdict

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.chats.models import CHAT_FORMATS, Chat
from apps.chats.reading import matching_indices, open_store
from apps.lib.text import clean
from apps.sources.access import is_manager, why_read_only
from apps.sources.models import Source
from apps.writeback.access import labels_of, reachable

CHATS_PER_PAGE = 50
MAX_MATCHES = 5_000


@require_safe
def chat_list(request: SignedInRequest) -> HttpResponse:
    user = request.user
    folder = request.GET.get("folder")
    query = request.GET.get("q", "").strip()
    sources = list(
        Source.objects.wholly_visible_to(user).filter(kind__in=CHAT_FORMATS).select_related("owner").order_by("pk")
    )
    sources.sort(key=lambda each: each.name.casefold())
    source = _chosen(sources, request.GET.get("source"))
    shown = [source] if source else sources
    chats = Chat.objects.in_store().filter(source__in=shown).select_related("source").order_by("-active_at", "-pk")
    if folder is not None:
        chats = chats.filter(folder=clean(folder))
    if query:
        chats = chats.filter(_holding(query, shown))
    context = {
        "page": Paginator(chats, CHATS_PER_PAGE).get_page(request.GET.get("page")),
        "stores": _with_folders(sources),
        "agents": labels_of(CHAT_FORMATS),
        "source": source,
        "folder": folder,
        "query": query,
        "can_write": any(not why_read_only(each, user) for each in shown),
        "exports": [(each, is_manager(each, user)) for each in reachable(shown)],
    }
    return render(request, "chats/list.html", context)


def _chosen(sources: list[Source], source_id: str | None) -> Source | None:
    if not source_id:
        return sources[0] if len(sources) == 1 else None
    for source in sources:
        if str(source.pk) == source_id:
            return source
    raise Http404


def _holding(query: str, sources: list[Source]) -> Q:
    """Match the chats that hold the text. A store whose files are elsewhere is searched by title alone."""
    found = Q(title__icontains=clean(query))
    for source in reachable(sources):
        ids = [clean(chat.id) for chat in open_store(source).newest_first() if matching_indices(chat, query)]
        found |= Q(source=source, native_id__in=ids[:MAX_MATCHES])
    return found


def _with_folders(sources: list[Source]) -> list[tuple[Source, int, list[tuple[str, int]]]]:
    """Give each store with its number of chats, and its folders with theirs."""
    counts = Chat.objects.in_store().filter(source__in=sources).values("source", "folder").annotate(count=Count("pk"))
    folders: dict[int, dict[str, int]] = defaultdict(dict)
    for row in sorted(counts, key=lambda row: (row["folder"].casefold(), row["folder"])):
        folders[row["source"]][row["folder"]] = row["count"]
    return [(source, sum(folders[source.pk].values()), list(folders[source.pk].items())) for source in sources]
