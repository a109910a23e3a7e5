from typing import Any

from msgspec.structs import asdict
from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of_list
from apps.stores.editing.plans import Plan
from apps.stores.editing.unmasking import masked
from apps.stores.formats.tinycortex import FORMAT, operations
from apps.stores.formats.tinycortex.turns import Turn
from apps.writeback.access import store_of_kind
from apps.writeback.native_ids import check_not_too_old, require_shown, session_id_of
from apps.writeback.operation import Operation
from apps.writeback.schemas import Body, WrittenOut, written

router = Router(tags=["tinycortex"])


class TurnIn(Body):
    native_id: str
    role: str
    content: str
    seq: int | None = Field(None, description="Ignored: the turn gets the next number.")
    timestamp_ms: int | None = Field(None, description="Now by default.")
    cost_microdollars: int | None = None
    lesson: str | None = None
    tool_calls_json: str | None = None


class TurnOut(Schema):
    native_id: str
    seq: int
    role: str
    content: str
    timestamp_ms: int | None
    cost_microdollars: int = Field(description="0 if it was not billed, or not recorded.")
    lesson: str | None
    tool_calls_json: str | None


class RecordedTurnOut(TurnOut, WrittenOut):
    session_id: int | None


@router.post("/sources/{int:source_id}/turns", response={201: RecordedTurnOut})
def record_turn(request: SignedInRequest, source_id: int, body: TurnIn) -> Status[dict[str, Any]]:
    """Add a turn with the next number, in the session's dialect. An unknown id starts a session."""
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    turn = Turn(session_id=body.native_id, **body.model_dump(exclude={"native_id", "seq"}, exclude_none=True))

    def plan() -> Plan[list[Turn]]:
        if not operations.newest_turn(source.root, body.native_id):
            check_not_too_old(source, body.timestamp_ms)
        return operations.record_turns(source.root, body.native_id, [turn])

    outcome = Operation(source, "turn.record", body.native_id, plan, may_start_session=True).run(request.user)
    [recorded] = outcome.result
    return Status(201, _shown(recorded) | written(outcome, session_id=session_id_of(source, body.native_id)))


@router.get("/sources/{int:source_id}/turns", response=Page[TurnOut])
def list_turns(request: SignedInRequest, source_id: int, native_id: str, paging: Query[Paging]) -> dict[str, Any]:
    """A session's turns in order, with secrets masked. An unknown id has none."""
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    require_shown(source, native_id)
    page = page_of_list(operations.session_entries(source.root, native_id), paging)
    return page | {"items": [_shown(turn) for turn in page["items"]]}


def _shown(turn: Turn) -> dict[str, Any]:
    return {**masked(asdict(turn)), "native_id": turn.session_id}
