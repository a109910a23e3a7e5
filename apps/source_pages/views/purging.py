from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from apps.accounts.access import SignedInRequest
from apps.core.confirming import NotAsShown
from apps.core.templatetags.formats import counted
from apps.lib.errors import Invalid
from apps.purge import removal
from apps.purge.loss import loss_of_source
from apps.sessions.access import visible_session
from apps.sources.access import listed_source, name_for, require_manager


@require_POST
def purge_source(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = listed_source(request.user, source_id)
    require_manager(source, request.user)
    if request.POST.get("confirmation", "").strip().lower() != "purge":
        raise Invalid("confirmation", "Type “purge” to remove the source. Nothing was removed.")
    name = name_for(source, request.user)
    try:
        removal.purge_source(source, by=request.user, shown=request.POST.get("shown"))
    except NotAsShown as refusal:
        context = {"source": source, "name": name, "loss": loss_of_source(source), "refusal": refusal}
        return render(request, "source_pages/purge_source.html", context, status=409)
    messages.success(request, f"{name} was purged. Its files on disk were not touched.")
    return redirect("sources:sources")


@require_http_methods(["GET", "POST"])
def purge_session(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    ticked = [int(value) for value in request.POST.getlist("copies") if value.isdecimal()]
    refusal = None
    if request.method == "POST":
        try:
            purged = removal.purge_session(session, by=request.user, copies=ticked, shown=request.POST.get("shown"))
        except NotAsShown as error:
            refusal = error
        else:
            _tell(request, purged)
            return redirect("/")
    plan = removal.plan_session_purge(session, request.user)
    context = {"session": session, "plan": plan, "ticked": ticked, "refusal": refusal}
    return render(request, "source_pages/purge_session.html", context, status=409 if refusal else 200)


def _tell(request: SignedInRequest, purged: removal.Purged) -> None:
    messages.success(request, f"Purged {counted(purged.sessions, 'session')}. The files on disk were not touched.")
    if purged.copies_left:
        left = counted(len(purged.copies_left), "copy or fork,copies or forks")
        messages.warning(request, f"Some of its text is still in {left}.")
