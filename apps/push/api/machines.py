from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.paging import Page, Paging, page_of
from apps.push.server.joining import make_link
from apps.push.server.machines import manageable_machines, revoke_machine

router = Router(tags=["Machines"])


class MachineOut(Schema):
    id: int
    person: str = Field(alias="owner.username")
    name: str
    version: str = Field(description="Empty if it has not pushed since it was upgraded from 0.1.0.")
    heard_at: datetime | None
    revoked: bool = Field(alias="is_revoked")
    expires_at: datetime | None = Field(description="Set if it joined with a link that an expiring token made.")


class MachineLinkOut(Schema):
    link: str = Field(description="For one `tracedesk join`, within an hour.")


@router.get("/machines", response=Page[MachineOut])
def list_machines(request: SignedInRequest, paging: Query[Paging], everyone: bool = False) -> dict[str, Any]:
    """Your own. An admin can ask for `everyone`'s."""
    machines = manageable_machines(request.user)
    if everyone:
        require_admin(request.user)
        return page_of(machines, paging)
    return page_of(machines.filter(owner=request.user), paging)


@router.post("/machines/links", response={201: MachineLinkOut})
def add_machine_link(request: SignedInRequest) -> Status[dict[str, str]]:
    """A link with which a machine joins as yours. Reviewers and admins."""
    return Status(201, {"link": make_link(request)})


@router.delete("/machines/{machine_id}", response={204: None})
def delete_machine(request: SignedInRequest, machine_id: int) -> Status[None]:
    """Revoke one of yours, or anyone's if you are an admin. What it has pushed stays."""
    revoke_machine(get_object_or_404(manageable_machines(request.user), pk=machine_id), by=request.user)
    return Status(204, None)
