from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from apps.accounts.access import SignedInRequest
from apps.core.templatetags.formats import counted
from apps.sessions.access import visible_session
from apps.sources.access import listed_source, require_manager
from apps.stores.errors import Invalid
from apps.sync import purge


@require_POST
def purge_source(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = listed_source(request.user, source_id)
    require_manager(source, request.user)
    if request.POST.get("confirmation", "").strip().lower() != "purge":
        raise Invalid("confirmation", "Type “purge” to remove the source. Nothing was removed.")
    purge.purge_source(source, by=request.user)
    messages.success(request, "The source was purged. Its files on disk were not touched.")
    return redirect("sync:sources")


@require_http_methods(["GET", "POST"])
def purge_session(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    require_manager(session.source, request.user)
    if request.method == "GET":
        return render(request, "sync/purge_session.html", {"session": session})
    count = purge.purge_session(session, by=request.user)
    messages.success(request, f"Purged {counted(count, 'session')}. The files on disk were not touched.")
    return redirect("/")
