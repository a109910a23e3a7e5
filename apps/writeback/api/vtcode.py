from collections.abc import Sequence
from typing import Any, Literal

from msgspec.structs import asdict
from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.lib.errors import Invalid
from apps.lib.secrets import MASK, mask
from apps.lib.writing import Change
from apps.stores.editing.checking import check_storable
from apps.stores.editing.plans import Plan, checked_text
from apps.stores.editing.unmasking import masked
from apps.stores.formats.vtcode import operations
from apps.stores.formats.vtcode.flattening import HistoryMessage, messages_to_history_messages
from apps.writeback.access import store_of_kind
from apps.writeback.native_ids import check_not_purged, session_id_of
from apps.writeback.operation import Operation, fields_named
from apps.writeback.schemas import Body, DryRun, WrittenOut, written

KIND = "vtcode"

router = Router(tags=["VT Code"])


class HistoryLine(Body):
    turn: int
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_call_id: str | None = None
    tool_name: str | None = None
    timestamp: str = Field("", description="RFC 3339. The time of writing by default.")


class HistorySettingsIn(Body):
    enabled: bool = Field(True, description="If false, the write is refused with 409.")
    max_files_per_session: int = Field(10, ge=1, description="The session's oldest snapshots beyond this are deleted.")
    include_tool_results: bool = True


class SnapshotIn(Body):
    native_id: str
    messages: list[HistoryLine] = Field(description="As `POST /snapshots/flatten` gives them.")
    turn_number: int
    reason: str
    modified_files: list[str] = []
    executed_commands: list[str] = []
    settings: HistorySettingsIn = Field(default_factory=lambda: HistorySettingsIn.model_validate({}))


class SnapshotMetadataOut(Schema):
    session_id: str = Field(description="The store's id, as written in the file.")
    turn_number: int
    reason: str
    message_count: int
    modified_files: list[str]
    executed_commands: list[str]
    written_at: str


class SnapshotOut(WrittenOut):
    session_id: int | None
    path: str = Field(description="Relative to the workspace.")
    metadata: SnapshotMetadataOut
    expired: list[str] = Field(description="The older snapshots that retention deleted.")


class FlattenIn(Body):
    messages: list[dict[str, Any]] = Field(
        description="Each has `role`, and may have `content` (text or parts), `reasoning`, `tool_calls`, "
        "`tool_call_id` and `origin_tool`."
    )
    start_turn: int = 0


class FlattenedOut(Schema):
    messages: list[HistoryLine]


class SummaryIn(Body):
    summary: str
    path: str | None = Field(None, description="Of the snapshot. Without it, the summary comes back as it is.")


class SummaryTextOut(Schema):
    text: str


@router.post("/sources/{int:source_id}/snapshots", response={200: SnapshotOut, 201: SnapshotOut})
def write_snapshot(
    request: SignedInRequest, source_id: int, body: SnapshotIn, options: Query[DryRun]
) -> Status[dict[str, Any]]:
    """Write a history file, then apply retention. A dry run answers 200."""
    source = store_of_kind(request.user, source_id, KIND)
    messages = [HistoryMessage(**message.model_dump()) for message in body.messages]
    details = body.model_dump(exclude={"native_id", "messages", "settings"})
    settings = operations.Settings(**body.settings.model_dump())

    def plan() -> Plan[operations.Written]:
        check_not_purged(source, body.native_id)
        planned = operations.write_history(source.root, body.native_id, messages, **details, settings=settings)
        _check_no_secret_is_lost(messages, planned.changes)
        return planned

    write = Operation(source, "snapshot.write", body.native_id, plan, {"session_id": "native_id"}, starts_session=True)
    outcome = write.run(request.user, dry_run=options.dry_run)
    path, metadata, expired = outcome.result
    answer = written(outcome, path=path, metadata=masked(asdict(metadata)), expired=expired)
    return Status(200 if options.dry_run else 201, answer | {"session_id": session_id_of(source, body.native_id)})


@router.post("/snapshots/flatten", response=FlattenedOut)
def flatten_messages(request: SignedInRequest, body: FlattenIn) -> dict[str, Any]:
    """Turn a provider's messages into the lines of a history file. Nothing is written."""
    check_storable("messages", body.messages)
    with fields_named({}):
        return {"messages": [asdict(line) for line in messages_to_history_messages(body.messages, body.start_turn)]}


@router.post("/snapshots/summary", response=SummaryTextOut)
def summary_with_reference(request: SignedInRequest, body: SummaryIn) -> dict[str, str]:
    """A summary followed by the pointer to its history file. Nothing is written."""
    summary, path = checked_text("summary", body.summary), checked_text("path", body.path or "")
    return {"text": operations.format_summary_with_reference(summary, path)}


def _check_no_secret_is_lost(messages: Sequence[HistoryMessage], changes: Sequence[Change]) -> None:
    expired = (change.before.decode(errors="replace") for change in changes if change.before)
    position = next((number for number, message in enumerate(messages) if MASK in message.content), None)
    if position is not None and any(mask(text) != text for text in expired):
        reason = f"It holds {MASK}, and retention would delete a snapshot with the original. Keep more files."
        raise Invalid(f"messages.{position}.content", reason)
