from copy import copy
from pathlib import Path
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest, require_admin, require_reviewer
from apps.accounts.models import User
from apps.accounts.people import user_named
from apps.core.paging import Page, Paging, page_of
from apps.lib.errors import Forbidden
from apps.purge.retention import change_settings
from apps.source_pages import purge_api
from apps.sources.access import can_read, visible_or_left_source, visible_source
from apps.sources.models import Source, Visibility
from apps.sources.schemas import SourceChanges, SourceOut
from apps.sync.adding import add_folder
from apps.sync.previews import Preview, preview_folder
from apps.sync.run import is_small, run_jobs_after_sync, sources_to_sync, sync_source

router = Router(tags=["Sources"])
router.add_router("", purge_api.router)


class FolderIn(Schema):
    folder: str = Field(min_length=1, description="On the server: a store's root, its parent, or a folder inside it.")
    kind: str | None = Field(None, description="Look only for this kind of store.")


class NewSourcesIn(FolderIn):
    stores: list[str] | None = Field(
        None,
        description="Keys from `POST /source-previews`. Without them, a purged store returns only if it is `folder`.",
    )
    owner: str | None = Field(None, description="Without one, you own what the team cannot read.")
    visibility: Visibility | None = Field(
        None, description="By default `team` while you are alone here, else `private`."
    )
    writable: bool = False


class SyncedOut(Schema):
    source_id: int
    files_read: int
    offline_reason: str


class SyncOut(Schema):
    sources: list[SyncedOut]


class LeftSourceOut(Schema):
    id: int
    kind: str
    visibility: Visibility
    retention_days: int | None


@router.get("/sources", response=Page[SourceOut])
def list_sources(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(Source.objects.visible_to(request.user).select_related("owner"), paging)


@router.get("/sources/{source_id}", response=SourceOut)
def get_source(request: SignedInRequest, source_id: int) -> Source:
    return visible_source(request.user, source_id)


@router.patch("/sources/{source_id}", response=SourceOut)
def patch_source(request: SignedInRequest, source_id: int, changes: SourceChanges, shown: str | None = None) -> Source:
    """Its owner chooses the visibility. An admin sets the owner, switches writing on, and can narrow a leaver's.

    A shorter `retention_days` purges at once. `GET /sources/{id}/retention` counts what, and gives a value for `shown`.
    """
    source = visible_or_left_source(request.user, source_id)
    was_readable = can_read(source, request.user)
    settings = changes.model_dump(exclude_unset=True)
    if not was_readable and settings.keys() - {"visibility", "retention_days"}:
        raise Forbidden("Of a source that you cannot read, you can change only the visibility and the retention.")
    if "owner" in settings:
        settings["owner"] = _owner_named(settings["owner"])
    change_settings(source, by=request.user, shown=shown, **settings)
    if not was_readable:
        return _without_text(source)
    return source


def _owner_named(name: str | None) -> User | None:
    return user_named(name) if name else None


def _without_text(source: Source) -> Source:
    bare = copy(source)
    bare.name = source.public_name
    bare.path = bare.machine = bare.offline_reason = ""
    return bare


@router.get("/people/{person_id}/sources", response=Page[LeftSourceOut], tags=["People"])
def list_left_sources(request: SignedInRequest, person_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """A deactivated person's sources, which an admin can narrow or purge. Empty for anyone else."""
    require_admin(request.user)
    person = get_object_or_404(User, pk=person_id)
    return page_of(Source.objects.left_to(request.user).filter(owner=person), paging)


@router.post("/source-previews", response=list[Preview])
def preview_sources(request: SignedInRequest, body: FolderIn) -> list[Preview]:
    """What `POST /sources` would find. Admins only."""
    return preview_folder(Path(body.folder), by=request.user, kind=body.kind)


@router.post("/sources", response={201: list[SourceOut]})
def add_sources(request: SignedInRequest, body: NewSourcesIn) -> Status[list[Source]]:
    """Add the stores in a folder, and answer when they are imported. Admins only."""
    sources = add_folder(
        Path(body.folder),
        by=request.user,
        kind=body.kind,
        stores=body.stores,
        owner=_owner_named(body.owner),
        visibility=body.visibility,
        writable=body.writable,
    )
    synced = [sync_source(source).source for source in sources]
    run_jobs_after_sync(background_too=is_small(sources))
    return Status(201, synced)


@router.post("/sync", response=SyncOut)
def sync_now(request: SignedInRequest) -> SyncOut:
    """Sync every source on this machine, and answer when done. Reviewers and admins."""
    require_reviewer(request.user)
    synced = []
    for source in sources_to_sync():
        result = sync_source(source)
        if can_read(source, request.user):
            reason = result.source.offline_reason
            synced.append(SyncedOut(source_id=source.pk, files_read=result.files_read, offline_reason=reason))
    run_jobs_after_sync()
    return SyncOut(sources=synced)
