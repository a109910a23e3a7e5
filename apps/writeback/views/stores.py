import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.confirming import fingerprint
from apps.lib.errors import Conflict, Forbidden, NotFound
from apps.sessions.access import visible_session
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.writeback import copies
from apps.writeback.access import WRITINGS, labels_of, writable_sources
from apps.writeback.forms import NewStoreForm, SaveCopyForm, store_label
from apps.writeback.native_ids import written_session
from apps.writeback.new_stores import create_store
from apps.writeback.views.answers import finished, form_page, posted


def new_store(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)

    def act(data: dict[str, Any]) -> HttpResponse:
        source = create_store(request.user, **data)
        messages.success(request, f"{source} is an empty {source.format.label} store, ready to be written to.")
        if WRITINGS[source.kind].chats:
            return redirect(reverse("chats:list", query={"source": source.pk}))
        return redirect("sources:sources")

    lead = "An empty folder becomes a writable store in an agent's own format, with you as its owner."
    form = NewStoreForm(posted(request))
    back = reverse("sources:sources")
    return form_page(request, form, act, heading="New store", lead=lead, verb="Create store", back=back)


def save_as(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    targets = writable_sources(request.user, copies.TARGETS)
    target = _chosen(session, targets, request.POST.get("source") or request.GET.get("source"))
    basis = fingerprint(target and [target.pk, target.visibility])
    form = SaveCopyForm(posted(request), initial={"native_id": str(uuid.uuid4()), "title": session.title})

    def act(data: dict[str, Any]) -> HttpResponse:
        if not target:
            raise Conflict("Choose a store.")
        if request.POST.get("basis", basis) != basis:
            raise Conflict(
                "Nothing was saved yet. Check who can read this store and what it cannot hold, and save again."
            )
        outcome = copies.save_copy(session, target, **data).run(request.user)
        copy = written_session(target, data["native_id"])
        return finished(request, outcome, f"This is the copy, saved in {target}.", copy.get_absolute_url())

    return form_page(
        request,
        form,
        act,
        "writeback/save_as.html",
        heading=f"Save a copy of “{session}”",
        verb="Save copy",
        back=session.get_absolute_url(),
        target=target,
        targets=[(each.pk, store_label(each)) for each in targets],
        basis=basis,
        is_wider=target and copies.shares_more_widely(session, target),
        losses=target and copies.cannot_hold(session, target),
    )


def _chosen(session: Session, targets: list[Source], source_id: str | None) -> Source | None:
    if not targets:
        raise Forbidden(f"A copy needs a store of {labels_of(copies.TARGETS)} that you can write to.")
    if not source_id:
        return copies.usual_target(session, targets)
    for target in targets:
        if str(target.pk) == source_id:
            return target
    raise NotFound("There is no such store that you can save a copy in.")
