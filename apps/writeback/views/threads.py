from typing import Any

from django.http import HttpResponse
from django.urls import reverse

from apps.accounts.access import SignedInRequest
from apps.sessions.models import Session
from apps.stores.errors import Invalid
from apps.stores.tinyagents.operations import Removal, list_checkpoints
from apps.writeback import threads
from apps.writeback.access import writable_session, written_session
from apps.writeback.forms import CopyThreadForm
from apps.writeback.operation import Operation
from apps.writeback.views.answers import confirmation_page, finished, form_page, posted


def copy(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, threads.KIND)

    def act(data: dict[str, Any]) -> HttpResponse:
        outcome = threads.copy(session, **data).run(request.user)
        copied = written_session(session.source, data["native_id"])
        return finished(request, outcome, f"This is the copy, {copied.native_id}.", _lineage(copied))

    form = CopyThreadForm(posted(request), initial={"native_id": f"{session.native_id}-copy"})
    lead = f"Every checkpoint and pending write is copied within {session.source}, with its lineage."
    context = {"heading": f"Copy the thread {session.native_id}", "lead": lead, "verb": "Copy thread"}
    return form_page(request, form, act, "writeback/form.html", back=_lineage(session), **context)


def delete(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, threads.KIND)
    heading = f"Delete the thread {session.native_id}?"
    return _confirm(request, session, threads.delete(session), heading=heading, verb="Delete thread")


def delete_checkpoints(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, threads.KIND)
    keys, run_id = request.GET.getlist("key"), request.GET.get("run")
    deletion = threads.delete_checkpoints(session, run_id=run_id, keys=None if run_id is not None else keys)
    choices = [] if keys or run_id is not None else list_checkpoints(session.source.root, session.native_id)[::-1]
    heading = f"Delete checkpoints of {session.native_id}"
    return _confirm(request, session, deletion, heading=heading, verb="Delete checkpoints", choices=choices)


def prune(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, threads.KIND)
    try:
        keep_last = int(request.GET.get("keep_last") or 1)
    except ValueError:
        raise Invalid("keep_last", "It must be a whole number.") from None
    pruning, heading = threads.prune(session, keep_last), f"Prune the thread {session.native_id}"
    return _confirm(request, session, pruning, heading=heading, verb="Prune thread", keep_last=max(1, keep_last))


def _confirm(request: SignedInRequest, session: Session, operation: Operation[Removal], **context: Any) -> HttpResponse:
    back, done = _lineage(session), "The checkpoints were deleted from the store."
    return confirmation_page(
        request, operation, done=done, then=back, template="writeback/removal.html", back=back, **context
    )


def _lineage(session: Session) -> str:
    return reverse("checkpoints:lineage", args=[session.pk])
