from typing import Any

from django.http import HttpResponse

from apps.accounts.access import SignedInRequest
from apps.stores.editing.unmasking import masked
from apps.stores.formats.crabtalk.operations import why_daemon_may_run
from apps.writeback import crabtalk
from apps.writeback.access import writable_session
from apps.writeback.forms import MetaForm
from apps.writeback.views.answers import confirmation_page, finished, form_page, posted


def edit_meta(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, crabtalk.KIND)
    source, back = session.source, session.get_absolute_url()
    form = MetaForm(posted(request), initial=masked(crabtalk.stored_meta(source, session.native_id)))

    def act(data: dict[str, Any]) -> HttpResponse:
        changes = form.changes
        if "topic" in changes:
            changes["topic"] = changes["topic"] or None
        outcome = crabtalk.update_meta(source, session.native_id, changes).run(request.user)
        return finished(request, outcome, f"Saved the {' and '.join(changes)}.", back)

    warning = (reason := why_daemon_may_run(source.root)) and f"{reason} It can overwrite this for an open session."
    return form_page(request, form, act, heading="Title and topic", warning=warning, verb="Save", back=back)


def delete_session(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, crabtalk.KIND)
    return confirmation_page(
        request,
        crabtalk.delete(session.source, session.native_id),
        done=lambda _: "The session was deleted from its store.",
        then=session.get_absolute_url(),
        heading=f"Delete “{session}”?",
        lead=f"Its files go from {session.source}. It stays readable here, as archived.",
        warning=why_daemon_may_run(session.source.root),
        verb="Delete session",
        back=session.get_absolute_url(),
    )
