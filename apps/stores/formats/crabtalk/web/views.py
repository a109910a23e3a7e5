from typing import Any

from django import forms
from django.http import HttpResponse

from apps.accounts.access import SignedInRequest
from apps.core.forms import EditForm
from apps.stores.editing.unmasking import masked
from apps.stores.formats.crabtalk import FORMAT
from apps.stores.formats.crabtalk.operations import why_daemon_may_run
from apps.stores.formats.crabtalk.web import editing
from apps.writeback.access import writable_session
from apps.writeback.forms import first_input
from apps.writeback.views.answers import confirmation_page, finished, form_page, posted


class MetaForm(EditForm):
    title = forms.CharField(required=False, widget=first_input())
    topic = forms.CharField(required=False, empty_value=None)


def edit_meta(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, FORMAT.kind)
    source = session.source
    back = session.get_absolute_url()
    form = MetaForm(posted(request), initial=masked(editing.stored_meta(source, session.native_id)))

    def act(data: dict[str, Any]) -> HttpResponse:
        outcome = editing.update_meta(source, session.native_id, form.changes).run(request.user)
        return finished(request, outcome, f"Saved the {' and '.join(form.changes)}.", back)

    warning = why_daemon_may_run(source.root)
    if warning:
        warning += " It can overwrite this for an open session."
    return form_page(request, form, act, heading="Title and topic", warning=warning, verb="Save", back=back)


def delete_session(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, FORMAT.kind)
    return confirmation_page(
        request,
        editing.delete(session.source, session.native_id),
        done=lambda _: "The session was deleted from its store.",
        then=session.get_absolute_url(),
        heading=f"Delete “{session}”?",
        lead=f"Its files go from {session.source}. It stays readable here, as archived.",
        warning=why_daemon_may_run(session.source.root),
        verb="Delete session",
        back=session.get_absolute_url(),
    )
