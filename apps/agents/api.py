from typing import Any

from ninja import Field, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.agents.scaffold import scaffold_store
from apps.configfiles.schema import ConfigKind
from apps.configs.api import add_routes, described
from apps.configs.schemas import EntryOut

router = Router(tags=["Agents"])
add_routes(router, ConfigKind.AGENT, "/agents")


class ScaffoldIn(Schema):
    folder: str = Field(description="On the server: new, empty, or such a store already.")
    model: str


@router.post("/agents/scaffold", response={201: EntryOut})
def scaffold(request: SignedInRequest, body: ScaffoldIn) -> Status[dict[str, Any]]:
    """Start a store with its default agent, and add it as a writable source."""
    return Status(201, described(scaffold_store(request.user, body.folder, body.model), request))
