from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest
from apps.core.templatetags.formats import counted
from apps.purge.copies import copies_of
from apps.sessions.access import visible_session
from apps.sessions.models import Session
from apps.sharing import changing
from apps.sources.access import visible_source
from apps.sources.models import Visibility
from apps.sources.sharing import narrowest
from apps.stores.registry import PROJECT


@require_safe
def page(request: SignedInRequest) -> HttpResponse:
    user = request.user
    stores = [source for source in user.sources.order_by("name", "pk") if source.format.has_sessions]
    folders = user.sources.filter(kind=PROJECT, machine="", visibility=Visibility.TEAM).order_by("name", "pk")
    context = {
        "projects": changing.shared_projects(user),
        "stores": [(source, narrowest(source.visibility, source.rest_visibility)) for source in stores],
        "folders": [(source, source.rest_visibility) for source in folders],
        "has_pushed": any(source.machine for source in stores),
        "limiting": changing.sources_limiting_copies(user),
        "withheld": Session.objects.visible_to(user).filter(source__owner=user, withheld=True).order_by("-active_at"),
        "visibilities": Visibility.choices,
    }
    return render(request, "sharing/page.html", context)


@require_POST
def project(request: SignedInRequest) -> HttpResponse:
    visibility = request.POST.get("visibility", "")
    chosen = changing.choose_for_project(request.user, request.POST.get("key", ""), visibility)
    messages.success(request, f"{chosen.name}: {Visibility(visibility).label}.")
    return redirect("sharing:page")


@require_POST
def rest(request: SignedInRequest, source_id: int) -> HttpResponse:
    source = visible_source(request.user, source_id)
    visibility = request.POST.get("visibility", "")
    changing.choose_for_the_rest(request.user, source, visibility)
    what = "Personal files" if source.kind == PROJECT else "New projects"
    messages.success(request, f"{what} in {source}: {Visibility(visibility).label}.")
    return redirect("sharing:page")


@require_POST
def withhold(request: SignedInRequest, session_id: int) -> HttpResponse:
    withheld = request.POST.get("withheld") != "false"
    session = changing.withhold(visible_session(request.user, session_id), by=request.user, withheld=withheld)
    if not withheld:
        messages.success(request, "The session is shared as its project is again.")
        return redirect(session)
    messages.success(request, "Only you can see this session now.")
    if still_shared := [copy for copy in copies_of(session, request.user) if copy.is_shared]:
        forks = counted(len(still_shared), "fork or copy,forks or copies")
        messages.warning(request, f"The team can still read some of its text in {forks}.")
    return redirect(session)
