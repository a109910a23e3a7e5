from django.http import HttpResponse
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.ingest import renaming
from apps.reviews.views.answers import go_back
from apps.sessions.access import visible_session


@require_POST
def rename_session(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    renaming.rename_session(request.user, session, request.POST.get("title", ""))
    return go_back(request, session.get_absolute_url())
