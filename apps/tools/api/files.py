from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of, page_of_list
from apps.core.times import from_ms
from apps.stores.records import Status
from apps.tools.files import FileFilters, OneFile, changed_files, edits_in, history, mentions, with_prompts
from apps.usage.paging import page_of_ranking
from apps.usage.scope import Scope

router = Router(tags=["Files"])


class FileOut(Schema):
    """Failed edits are in no figure but their own."""

    project: str
    path: str = Field(alias="file_path")
    edits: int
    failed_edits: int
    sessions: int
    lines_added: int
    lines_removed: int
    last_changed_at: datetime | None

    @staticmethod
    def resolve_last_changed_at(file: dict[str, Any]) -> datetime | None:
        return from_ms(file["last_changed"])


class FileEditOut(Schema):
    session_id: int = Field(alias="edit.session.pk")
    session_title: str = Field(alias="edit.session.title")
    person: str | None = Field(None, alias="edit.session.source.owner.username")
    project: str = Field(alias="edit.project")
    step_key: str = Field(alias="edit.step.key")
    at: datetime | None = Field(alias="edit.step.at")
    status: Status = Field(alias="edit.step.status")
    counted: bool = Field(description="False if it failed, was interrupted or has no result.")
    lines_added: int = Field(alias="edit.added")
    lines_removed: int = Field(alias="edit.removed")
    prompt: str | None = Field(None, alias="prompt.body.content.text", description="The last one before the edit.")
    diff: str


class FileMentionOut(Schema):
    session_id: int = Field(alias="session.pk")
    session_title: str = Field(alias="session.title")
    person: str | None = Field(None, alias="session.source.owner.username")
    step_key: str = Field(alias="step.key")
    at: datetime | None = Field(alias="step.at")
    status: Status = Field(alias="step.status")
    command: str


@router.get("/files", response=Page[FileOut])
def list_files(request: SignedInRequest, filters: Query[FileFilters], paging: Query[Paging]) -> Any:
    files = changed_files(Scope.of(request.user, filters), filters)
    return page_of_ranking(lambda limit, offset: files[offset : offset + limit], paging)


@router.get("/files/edits", response=Page[FileEditOut])
def list_file_edits(request: SignedInRequest, filters: Query[OneFile], paging: Query[Paging]) -> Any:
    """Newest first."""
    page = page_of(history(edits_in(Scope.of(request.user, filters), filters.path)), paging, "-at_ms")
    return {**page, "items": with_prompts(page["items"])}


@router.get("/files/mentions", response=Page[FileMentionOut])
def list_file_mentions(request: SignedInRequest, filters: Query[OneFile], paging: Query[Paging]) -> Any:
    """The shell commands that name the path, newest first."""
    return page_of_list(mentions(Scope.of(request.user, filters), filters.path), paging)
