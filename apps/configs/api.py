"""The API routes that every kind of entry has, and those of the kinds that have no app of their own."""

from typing import Any

from ninja import Query, Router, Status

from apps.accounts.access import SignedInRequest
from apps.configfiles.reading import open_places
from apps.configfiles.schema import ConfigKind
from apps.configs import schemas
from apps.configs.history import compare
from apps.configs.listing import FLAGS, holding, rows_of, visible_entries, visible_entry
from apps.configs.models import SECTIONS, Entry, EntryQuerySet
from apps.configs.previews import Preview, preview
from apps.configs.saving import Edit, save
from apps.configs.scan import draft_of
from apps.configs.schemas import EntryFilter, EntryOut
from apps.core.paging import Page, Paging, page_of, page_of_list
from apps.sources.access import wholly_visible_source


def described(entry: Entry, request: SignedInRequest) -> dict[str, Any]:
    return EntryOut.of(rows_of([entry], request.user)[0])


def add_routes(router: Router, kind: ConfigKind, path: str) -> None:
    one = f"{path}/{{int:entry_id}}"

    @router.get(path, response=Page[EntryOut], **_named(kind, "list", "List"))
    def list_all(request: SignedInRequest, paging: Query[Paging], filters: Query[EntryFilter]) -> dict[str, Any]:
        return _listed(request, visible_entries(request.user).filter(kind=kind), filters, paging)

    @router.get(one, response=EntryOut, **_named(kind, "load", "Load"))
    def load(request: SignedInRequest, entry_id: int) -> dict[str, Any]:
        return described(visible_entry(request.user, kind, entry_id), request)

    @router.post(path, response={201: EntryOut}, **_named(kind, "create", "Create"))
    def create(request: SignedInRequest, body: schemas.EntryIn) -> Status[dict[str, Any]]:
        fields = body.fields | {"name": body.name} if body.name else body.fields
        edit = Edit(wholly_visible_source(request.user, body.source_id), changes=fields, kind=kind, place=body.place)
        return Status(201, described(save(request.user, edit, body.reason).entry, request))

    @router.patch(one, response=EntryOut, **_named(kind, "change", "Change or rename"))
    def change(request: SignedInRequest, entry_id: int, body: schemas.EntryPatch) -> dict[str, Any]:
        """A mask that is sent back unchanged keeps its secret."""
        entry = visible_entry(request.user, kind, entry_id)
        saved = save(request.user, Edit(entry.source, entry, body.revision, body.fields), body.reason)
        return described(saved.entry, request)

    @router.delete(one, response={204: None}, **_named(kind, "delete", "Delete"))
    def delete(request: SignedInRequest, entry_id: int, query: Query[schemas.AtRevision]) -> Status[None]:
        """Its history stays, and it can be restored."""
        entry = visible_entry(request.user, kind, entry_id)
        save(request.user, Edit(entry.source, entry, query.revision, deletes=True), query.reason)
        return Status(204, None)

    @router.post(f"{one}/preview", response=schemas.PreviewOut, **_named(kind, "preview", "Preview a change"))
    def preview_change(request: SignedInRequest, entry_id: int, body: schemas.PreviewIn) -> Preview:
        """The diff of each file, and what refers to an entry that is renamed or deleted. Nothing is written."""
        entry = visible_entry(request.user, kind, entry_id)
        if body.delete:
            return preview(request.user, Edit(entry.source, entry, body.revision, deletes=True))
        restored = None if body.restore is None else entry.revision_numbered(body.restore)
        return preview(request.user, Edit(entry.source, entry, body.revision, body.fields, restored))

    @router.get(f"{one}/revisions", response=Page[schemas.RevisionOut], **_named(kind, "revisions", "History"))
    def revisions(request: SignedInRequest, entry_id: int, paging: Query[Paging]) -> dict[str, Any]:
        """Newest first."""
        rows = visible_entry(request.user, kind, entry_id).revisions.select_related("author")
        return page_of(rows, paging, "-number")

    @router.get(f"{one}/compare", response=schemas.ComparisonOut, **_named(kind, "compare", "Compare revisions"))
    def compare_two(request: SignedInRequest, entry_id: int, older: int, newer: int) -> dict[str, str]:
        entry = visible_entry(request.user, kind, entry_id)
        return {"diff": compare(entry, entry.revision_numbered(older), entry.revision_numbered(newer))}

    @router.post(f"{one}/restore", response=schemas.RestoredOut, **_named(kind, "restore", "Restore a revision"))
    def restore(request: SignedInRequest, entry_id: int, body: schemas.RestoreIn) -> dict[str, Any]:
        """This makes a new revision, with the bytes and the secrets of the earlier one."""
        entry = visible_entry(request.user, kind, entry_id)
        edit = Edit(entry.source, entry, body.revision, restores=entry.revision_numbered(body.number))
        saved = save(request.user, edit, body.reason)
        return described(saved.entry, request) | {"notes": saved.notes}


def _named(kind: ConfigKind, verb: str, summary: str) -> dict[str, Any]:
    name = f"{SECTIONS[kind].api_route}_{verb}"
    return {"operation_id": name, "url_name": name, "summary": summary}


def _listed(request: SignedInRequest, entries: EntryQuerySet, filters: EntryFilter, paging: Paging) -> dict[str, Any]:
    entries = entries.filter(**filters.model_dump(exclude_none=True, exclude={"q", "flag"}))
    if filters.q or filters.flag:
        found = holding(entries, filters.q or "")
        if filters.flag:
            found = [row.entry for row in rows_of(found, request.user) if FLAGS[filters.flag](row)]
        entries = entries.filter(pk__in=[entry.pk for entry in found])
    page = page_of(entries, paging)
    return page | {"items": [EntryOut.of(row) for row in rows_of(page["items"], request.user)]}


router = Router(tags=["Other configs"])
add_routes(router, ConfigKind.INSTRUCTIONS, "/instructions")
add_routes(router, ConfigKind.SETTINGS, "/daemon-settings")


@router.get("/configs", response=Page[EntryOut])
def list_configs(request: SignedInRequest, paging: Query[Paging], filters: Query[EntryFilter]) -> dict[str, Any]:
    """Entries of every kind. Each is changed through the route of its `kind`."""
    return _listed(request, visible_entries(request.user), filters, paging)


@router.get("/sources/{int:source_id}/config-places", response=Page[schemas.PlaceOut])
def list_config_places(request: SignedInRequest, source_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """Where a new entry can go."""
    source = wholly_visible_source(request.user, source_id)
    places = []
    if not source.machine:
        for kind in ConfigKind:
            places += open_places(draft_of(source), kind)
    return page_of_list(places, paging)
