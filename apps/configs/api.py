from typing import Any

from ninja import Query, Router

from apps.accounts.access import SignedInRequest
from apps.configfiles.draft import Draft
from apps.configfiles.reading import open_places
from apps.configfiles.schema import Kind
from apps.configs.listing import visible_entries
from apps.configs.routes import add_routes, listed
from apps.configs.schemas import EntryFilter, EntryOut, PlaceOut
from apps.core.paging import Page, Paging, page_of_list
from apps.sources.access import visible_source

router = Router(tags=["Other configs"])
add_routes(router, Kind.INSTRUCTIONS, "/instructions")
add_routes(router, Kind.SETTINGS, "/daemon-settings")


@router.get("/configs", response=Page[EntryOut])
def list_configs(request: SignedInRequest, paging: Query[Paging], filters: Query[EntryFilter]) -> dict[str, Any]:
    """Entries of every kind. Each is changed through the route of its `kind`."""
    return listed(request, visible_entries(request.user), filters, paging)


@router.get("/sources/{int:source_id}/config-places", response=Page[PlaceOut])
def list_config_places(request: SignedInRequest, source_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """Where a new entry can go."""
    source = visible_source(request.user, source_id)
    places = (
        []
        if source.machine
        else [place for kind in Kind for place in open_places(Draft(source.format.configs, source.root), kind)]
    )
    return page_of_list(places, paging)
