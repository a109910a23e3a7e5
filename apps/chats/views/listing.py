from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.chats.models import KIND, Chat
from apps.lib.text import clean
from apps.sessions.models import Session
from apps.sources.access import is_manager, why_read_only
from apps.sources.models import Source
from apps.stores.formats.arc_llama.operations import search
from apps.writeback.access import reachable

CHATS_PER_PAGE = 50
MAX_MATCHES = 5_000


@require_safe
def chat_list(request: SignedInRequest) -> HttpResponse:
    user, folder, query = request.user, request.GET.get("folder"), request.GET.get("q", "").strip()
    sources = list(Source.objects.visible_to(user).filter(kind=KIND).select_related("owner").order_by("pk"))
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
        "shelves": _shelves(sources, Chat.objects.in_store().filter(source__in=sources)),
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
    if source := next((each for each in sources if str(each.pk) == source_id), None):
        return source
    raise Http404


def _holding(query: str, sources: list[Source]) -> Q:
    """A store whose files are elsewhere is searched by title alone."""
    found = Q(title__icontains=clean(query))
    for source in reachable(sources):
        found |= Q(
            source=source, native_id__in=[clean(each.chat.id) for each in search(source.root, query, MAX_MATCHES)]
        )
    return found


def _shelves(sources: list[Source], chats: QuerySet[Session]) -> list[tuple[Source, int, list[tuple[str, int]]]]:
    """Each store with its number of chats, and its folders with theirs."""
    folders: dict[int, list[tuple[str, int]]] = {source.pk: [] for source in sources}
    counts = chats.values_list("source", "folder").annotate(Count("pk"))
    for source_id, name, count in sorted(counts, key=lambda row: (row[1].casefold(), row[1])):
        folders[source_id].append((name, count))
    return [(source, sum(count for _, count in folders[source.pk]), folders[source.pk]) for source in sources]
