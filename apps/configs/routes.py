"""The API routes that every kind of entry has."""

from typing import Any

from ninja import Query, Router, Status

from apps.accounts.access import SignedInRequest
from apps.configfiles.schema import Kind
from apps.configs import saving
from apps.configs.history import compare
from apps.configs.listing import FLAGS, holding, rows_of, visible_entries, visible_entry
from apps.configs.models import Entry, EntryQuerySet
from apps.configs.previews import Preview, preview
from apps.configs.schemas import (
    ComparisonOut,
    EntryFilter,
    EntryIn,
    EntryOut,
    EntryPatch,
    PreviewIn,
    PreviewOut,
    Removal,
    RestoredOut,
    RestoreIn,
    RevisionOut,
)
from apps.core.paging import Page, Paging, page_of
from apps.sources.access import visible_source


def add_routes(router: Router, kind: Kind, path: str) -> None:
    noun = path.strip("/").replace("-", "_")
    _add_reading(router, kind, path, noun)
    _add_writing(router, kind, path, noun)
    _add_history(router, kind, path, noun)


def described(entry: Entry, request: SignedInRequest) -> dict[str, Any]:
    return EntryOut.of(rows_of([entry], request.user)[0])


def listed(request: SignedInRequest, entries: EntryQuerySet, filters: EntryFilter, paging: Paging) -> dict[str, Any]:
    entries = entries.filter(**filters.model_dump(exclude_none=True, exclude={"q", "flag"}))
    if filters.q or filters.flag:
        found = holding(entries, filters.q or "")
        if filters.flag:
            found = [row.entry for row in rows_of(found, request.user) if FLAGS[filters.flag](row)]
        entries = entries.filter(pk__in=[entry.pk for entry in found])
    page = page_of(entries, paging)
    return page | {"items": [EntryOut.of(row) for row in rows_of(page["items"], request.user)]}


def _named(noun: str, verb: str, summary: str) -> dict[str, Any]:
    return {"operation_id": f"{noun}_{verb}", "url_name": f"{noun}_{verb}", "summary": summary}


def _add_reading(router: Router, kind: Kind, path: str, noun: str) -> None:
    @router.get(path, response=Page[EntryOut], **_named(noun, "list", "List"))
    def list_all(request: SignedInRequest, paging: Query[Paging], filters: Query[EntryFilter]) -> dict[str, Any]:
        return listed(request, visible_entries(request.user).filter(kind=kind), filters, paging)

    @router.get(f"{path}/{{int:entry_id}}", response=EntryOut, **_named(noun, "load", "Load"))
    def load(request: SignedInRequest, entry_id: int) -> dict[str, Any]:
        return described(visible_entry(request.user, kind, entry_id), request)


def _add_writing(router: Router, kind: Kind, path: str, noun: str) -> None:
    one = f"{path}/{{int:entry_id}}"

    @router.post(path, response={201: EntryOut}, **_named(noun, "create", "Create"))
    def create(request: SignedInRequest, body: EntryIn) -> Status[dict[str, Any]]:
        edit = saving.creation(visible_source(request.user, body.source_id), kind, body.place, body.name, body.fields)
        return Status(201, described(saving.save(request.user, edit, body.reason).entry, request))

    @router.patch(one, response=EntryOut, **_named(noun, "change", "Change or rename"))
    def change(request: SignedInRequest, entry_id: int, body: EntryPatch) -> dict[str, Any]:
        """A mask that is sent back unchanged keeps its secret."""
        edit = saving.change(visible_entry(request.user, kind, entry_id), body.revision, body.fields)
        return described(saving.save(request.user, edit, body.reason).entry, request)

    @router.delete(one, response={204: None}, **_named(noun, "delete", "Delete"))
    def delete(request: SignedInRequest, entry_id: int, query: Query[Removal]) -> Status[None]:
        """Its history stays, and it can be restored."""
        edit = saving.deletion(visible_entry(request.user, kind, entry_id), query.revision)
        saving.save(request.user, edit, query.reason)
        return Status(204, None)

    @router.post(f"{one}/preview", response=PreviewOut, **_named(noun, "preview", "Preview a change"))
    def preview_change(request: SignedInRequest, entry_id: int, body: PreviewIn) -> Preview:
        """The diff of each file, and what refers to an entry that is renamed or deleted. Nothing is written."""
        entry = visible_entry(request.user, kind, entry_id)
        if body.delete:
            edit = saving.deletion(entry, body.revision)
        elif body.restore is not None:
            edit = saving.restoration(entry, body.revision, body.restore, body.fields)
        else:
            edit = saving.change(entry, body.revision, body.fields)
        return preview(request.user, edit)


def _add_history(router: Router, kind: Kind, path: str, noun: str) -> None:
    one = f"{path}/{{int:entry_id}}"

    @router.get(f"{one}/revisions", response=Page[RevisionOut], **_named(noun, "revisions", "History"))
    def revisions(request: SignedInRequest, entry_id: int, paging: Query[Paging]) -> dict[str, Any]:
        """Newest first."""
        rows = visible_entry(request.user, kind, entry_id).revisions.select_related("author")
        return page_of(rows, paging, "-number")

    @router.get(f"{one}/compare", response=ComparisonOut, **_named(noun, "compare", "Compare revisions"))
    def compare_two(request: SignedInRequest, entry_id: int, older: int, newer: int) -> dict[str, str]:
        entry = visible_entry(request.user, kind, entry_id)
        return {"diff": compare(entry, saving.revision_of(entry, older), saving.revision_of(entry, newer))}

    @router.post(f"{one}/restore", response=RestoredOut, **_named(noun, "restore", "Restore a revision"))
    def restore(request: SignedInRequest, entry_id: int, body: RestoreIn) -> dict[str, Any]:
        """This makes a new revision, with the bytes and the secrets of the earlier one."""
        entry = visible_entry(request.user, kind, entry_id)
        saved = saving.save(request.user, saving.restoration(entry, body.revision, body.number), body.reason)
        return described(saved.entry, request) | {"notes": saved.notes}
