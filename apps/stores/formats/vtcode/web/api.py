from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.lib.errors import Invalid
from apps.lib.secrets import MASK, mask
from apps.lib.writing import Change
from apps.stores.editing.checking import check_storable, checked_text
from apps.stores.editing.plans import Plan
from apps.stores.editing.unmasking import masked
from apps.stores.formats.vtcode import FORMAT, operations
from apps.stores.formats.vtcode.flattening import HistoryMessage, messages_to_history_messages
from apps.writeback.access import store_of_kind
from apps.writeback.native_ids import session_id_of
from apps.writeback.operation import Operation
from apps.writeback.schemas import Body, DryRun, WrittenOut, written

router = Router(tags=["VT Code"])


class SnapshotIn(Body):
    native_id: str
    messages: list[HistoryMessage] = Field(description="As `POST /snapshots/flatten` gives them.")
    turn_number: int
    reason: str
    modified_files: list[str] = []
    executed_commands: list[str] = []
    settings: operations.Settings = operations.DEFAULTS


class SnapshotOut(WrittenOut):
    session_id: int | None
    path: str = Field(description="Relative to the workspace.")
    metadata: operations.Metadata
    expired: list[str] = Field(description="The older snapshots that retention deleted.")


class FlattenIn(Body):
    messages: list[dict[str, Any]] = Field(
        description="Each has `role`, and may have `content` (text or parts), `reasoning`, `tool_calls`, "
        "`tool_call_id` and `origin_tool`."
    )
    start_turn: int = 0


class FlattenedOut(Schema):
    messages: list[HistoryMessage]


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
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    details = body.model_dump(exclude={"native_id", "messages", "settings"})

    def plan() -> Plan[operations.Written]:
        planned = operations.write_history(
            source.root, body.native_id, body.messages, **details, settings=body.settings
        )
        _check_no_secret_is_lost(body.messages, planned.changes)
        return planned

    write = Operation(source, "snapshot.write", body.native_id, plan, may_start_session=True)
    outcome = write.run(request.user, dry_run=options.dry_run)
    path, metadata, expired = outcome.result
    answer = written(outcome, path=path, metadata=masked(asdict(metadata)), expired=expired)
    return Status(200 if options.dry_run else 201, answer | {"session_id": session_id_of(source, body.native_id)})


@router.post("/snapshots/flatten", response=FlattenedOut)
def flatten_messages(request: SignedInRequest, body: FlattenIn) -> dict[str, Any]:
    """Turn a provider's messages into the lines of a history file. Nothing is written."""
    check_storable("messages", body.messages)
    return {"messages": messages_to_history_messages(body.messages, body.start_turn)}


@router.post("/snapshots/summary", response=SummaryTextOut)
def summary_with_reference(request: SignedInRequest, body: SummaryIn) -> dict[str, str]:
    """A summary followed by the pointer to its history file. Nothing is written."""
    summary = checked_text("summary", body.summary)
    path = checked_text("path", body.path or "")
    return {"text": operations.format_summary_with_reference(summary, path)}


def _check_no_secret_is_lost(messages: Sequence[HistoryMessage], changes: Sequence[Change]) -> None:
    expired = [change.before.decode(errors="replace") for change in changes if change.before]
    masks = [position for position, message in enumerate(messages) if MASK in message.content]
    if masks and any(mask(text) != text for text in expired):
        reason = f"It holds {MASK}, and retention would delete a snapshot with the original. Keep more files."
        raise Invalid(f"messages.{masks[0]}.content", reason)
