from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of
from apps.sources.access import wholly_visible_source
from apps.sources.models import Write
from apps.sources.writes import changes_of
from apps.writeback import history
from apps.writeback.operation import FileEffect, effects_of
from apps.writeback.schemas import DryRun, WrittenOut, written

router = Router(tags=["Changes to stores"])


class StoreChangeOut(Schema):
    id: int
    source_id: int
    author: str = Field(alias="author.username")
    at: datetime
    action: str
    target: str
    undone_at: datetime | None


class StoreChangeDetailOut(StoreChangeOut):
    files: list[FileEffect]

    @staticmethod
    def resolve_files(write: Write) -> list[FileEffect]:
        return effects_of(changes_of(write))


@router.get("/sources/{int:source_id}/changes", response=Page[StoreChangeOut])
def list_store_changes(
    request: SignedInRequest, source_id: int, paging: Query[Paging], include_configs: bool = False
) -> dict[str, Any]:
    """What Tracedesk has written to a store's sessions, newest first. A config's change is undone in its history."""
    writes = history.all_visible_writes(request.user) if include_configs else history.visible_writes(request.user)
    return page_of(writes.filter(source=wholly_visible_source(request.user, source_id)), paging, "-pk")


@router.get("/changes/{int:change_id}", response=StoreChangeDetailOut)
def get_store_change(request: SignedInRequest, change_id: int) -> Write:
    """One change, with the files that it touched."""
    return history.visible_write(request.user, change_id)


@router.post("/changes/{int:change_id}/undo", response=WrittenOut)
def undo_store_change(request: SignedInRequest, change_id: int, options: Query[DryRun]) -> dict[str, Any]:
    """Put the files back as they were. 409 if one has changed since."""
    write = history.visible_write(request.user, change_id)
    return written(history.undo(write).run(request.user, dry_run=options.dry_run))
