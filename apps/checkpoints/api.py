from typing import Any, Literal

from ninja import Field, Query, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.checkpoints.comparison import compare
from apps.checkpoints.lineage import default_base, find_checkpoint
from apps.checkpoints.models import Checkpoint
from apps.core.paging import Page, Paging, page_of
from apps.sessions.access import visible_session

router = Router(tags=["Checkpoints"])


class CheckpointOut(Schema):
    key: str = Field(description="Unique in the session, which the store's own id is not.")
    position: int
    checkpoint_id: str
    parent_checkpoint_id: str | None
    parent_key: str | None = Field(description="Null beside a parent id: the store does not have that parent.")
    run_id: str | None
    namespace: list[str] = Field(description="Empty for the main graph.")
    source: str
    step: int
    next_nodes: list[str]
    completed_tasks: list[str]
    interrupts: list[Any]
    pending_writes: list[Any]
    metadata: Any
    gone: bool = Field(description="It was deleted from the store after it was imported.")


class CheckpointWithStateOut(CheckpointOut):
    state: Any


class StateChangeOut(Schema):
    path: str = Field(description="Such as `messages[3].tool`; empty for the whole state.")
    change: Literal["added", "removed", "changed"]
    before: Any
    after: Any


class StateDiffOut(Schema):
    key: str
    against: str | None = Field(description="Null if there is nothing earlier, so that everything was added.")
    changes: list[StateChangeOut]
    unchanged_keys: int = Field(description="Of the keys at the top of the state.")


@router.get("/sessions/{session_id}/checkpoints", response=Page[CheckpointOut])
def list_checkpoints(request: SignedInRequest, session_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """In the order in which they were written, without their states."""
    rows = visible_session(request.user, session_id).checkpoints.defer("packed_state", "spans")
    return page_of(rows, paging, "position")


@router.get("/sessions/{session_id}/checkpoints/{key}", response=CheckpointWithStateOut, url_name="checkpoint")
def get_checkpoint(request: SignedInRequest, session_id: int, key: str) -> Checkpoint:
    """By its key, or the last one with that id. Secrets in the state are masked."""
    return find_checkpoint(visible_session(request.user, session_id), key)


@router.get("/sessions/{session_id}/checkpoints/{key}/diff", response=StateDiffOut, url_name="checkpoint_diff")
def diff_checkpoint(request: SignedInRequest, session_id: int, key: str, against: str | None = None) -> dict[str, Any]:
    """How its state differs from that of `against`: by default its parent, or the end of the run before."""
    session = visible_session(request.user, session_id)
    checkpoint = find_checkpoint(session, key)
    base = find_checkpoint(session, against) if against else default_base(checkpoint)
    compared = compare(base, checkpoint)
    return {
        "key": checkpoint.key,
        "against": base.key if base else None,
        "changes": [{"path": change.path, **change._asdict()} for change in compared.changes],
        "unchanged_keys": compared.unchanged_keys,
    }
