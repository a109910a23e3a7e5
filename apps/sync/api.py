from pathlib import Path
from typing import Any

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.accounts.people import user_named
from apps.core.paging import Page, Paging, page_of
from apps.sessions.access import visible_session
from apps.sources.access import listed_source, visible_source
from apps.sources.managing import change_source
from apps.sources.models import Source, Visibility
from apps.sources.schemas import SourceChanges, SourceOut
from apps.sync.adding import Preview, add_folder, preview_folder
from apps.sync.purge import purge_session, purge_source
from apps.sync.run import local_sources, sync_source

router = Router(tags=["Sources"])


class FolderIn(Schema):
    folder: str = Field(min_length=1, description="On the server: a store's root, its parent, or a folder inside it.")
    kind: str | None = Field(None, description="Look only for this kind of store.")


class NewSourcesIn(FolderIn):
    owner: str | None = None
    visibility: Visibility = Visibility.TEAM
    writable: bool = False


class SyncedOut(Schema):
    source_id: int
    files_read: int
    offline_reason: str


class SyncOut(Schema):
    sources: list[SyncedOut]


class PurgedOut(Schema):
    sessions: int = Field(description="With its subagents.")


@router.get("/sources", response=Page[SourceOut])
def list_sources(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(Source.objects.visible_to(request.user).select_related("owner"), paging)


@router.get("/sources/{source_id}", response=SourceOut)
def get_source(request: SignedInRequest, source_id: int) -> Source:
    return visible_source(request.user, source_id)


@router.patch("/sources/{source_id}", response=SourceOut)
def patch_source(request: SignedInRequest, source_id: int, changes: SourceChanges) -> Source:
    """Its owner chooses the visibility. An admin sets the owner and switches writing on."""
    source, settings = get_source(request, source_id), changes.model_dump(exclude_unset=True)
    if settings.get("owner"):
        settings["owner"] = user_named(settings["owner"])
    elif "owner" in settings:
        settings["owner"] = None
    change_source(source, by=request.user, **settings)
    return source


@router.post("/source-previews", response=list[Preview])
def preview_sources(request: SignedInRequest, body: FolderIn) -> list[Preview]:
    """What `POST /sources` would find. Admins only."""
    return preview_folder(Path(body.folder), by=request.user, kind=body.kind)


@router.post("/sources", response={201: list[SourceOut]})
def add_sources(request: SignedInRequest, body: NewSourcesIn) -> Status[list[Source]]:
    """Add the stores in a folder, and answer when they are imported. Admins only."""
    owner = user_named(body.owner) if body.owner else None
    sources = add_folder(
        Path(body.folder),
        by=request.user,
        kind=body.kind,
        owner=owner,
        visibility=body.visibility,
        writable=body.writable,
    )
    return Status(201, [sync_source(source).source for source in sources])


@router.post("/sync", response=SyncOut)
def sync_now(request: SignedInRequest) -> dict[str, Any]:
    """Sync every source on this machine, and answer when done. Reviewers and admins."""
    require_reviewer(request.user)
    outcomes = [sync_source(source) for source in local_sources()]
    visible = set(Source.objects.visible_to(request.user).values_list("pk", flat=True))
    synced = [
        {"source_id": each.source.pk, "files_read": each.files_read, "offline_reason": each.source.offline_reason}
        for each in outcomes
        if each.source.pk in visible
    ]
    return {"sources": synced}


@router.post("/sources/{source_id}/purge", response={204: None})
def purge_a_source(request: SignedInRequest, source_id: int) -> Status[None]:
    """Remove a source and all that was imported from it, for good. Its files stay. Its owner or an admin."""
    purge_source(listed_source(request.user, source_id), by=request.user)
    return Status(204, None)


@router.post("/sessions/{session_id}/purge", response=PurgedOut, tags=["Sessions"])
def purge_a_session(request: SignedInRequest, session_id: int) -> dict[str, int]:
    """Remove a session from Tracedesk for good. Its files stay. Its source's owner or an admin."""
    return {"sessions": purge_session(visible_session(request.user, session_id), by=request.user)}
