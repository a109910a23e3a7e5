from functools import partial
from typing import Any

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of_list
from apps.lib.errors import NotFound
from apps.stores.editing.checking import converted
from apps.stores.editing.unmasking import masked
from apps.stores.formats.tinyagents import FORMAT, operations
from apps.stores.formats.tinyagents.native import NativeCheckpoint, members_of
from apps.stores.formats.tinyagents.threads import Thread
from apps.stores.formats.tinyagents.web import editing
from apps.writeback.access import store_of_kind, stored_session
from apps.writeback.native_ids import page_of_ids, session_id_of
from apps.writeback.operation import Operation, WriteOutcome
from apps.writeback.schemas import Body, DryRun, NewSessionOut, WrittenOut, written

THREAD = "/sessions/{int:session_id}/thread"

router = Router(tags=["tinyagents"])


class StoredCheckpoint(Body):
    """A record as tinyagents keeps it."""

    thread_id: str
    checkpoint_id: str
    run_id: str | None = None
    parent_checkpoint_id: str | None = None
    namespace: list[str] = []
    state: Any
    next_nodes: list[str] = []
    completed_tasks: list[str] = []
    completed_routes: Any = Field(None, description="From builds after tinyagents 2.1.1. Left out unless it is given.")
    pending_writes: list[Any] = []
    interrupts: list[Any] = []
    pending_activations: Any = Field(None, description="From tinyagents 1.6.0. Left out unless it is given.")
    barrier_arrivals: Any = Field(None, description="Likewise.")
    metadata: Any = {}


class StoredThreadOut(Schema):
    native_id: str
    session_id: int | None


class PutOut(WrittenOut):
    checkpoint_id: str
    session_id: int | None


class RemovalOut(WrittenOut):
    count: int
    removed: list[operations.CheckpointInfo]
    kept: int


class CheckpointChoice(Schema):
    checkpoint_id: str | None = Field(None, description="The latest by default.")
    namespace: list[str] = Field([], description="Repeat it for each part. Give it once, empty, for the main graph.")


class ThreadCopyIn(Body):
    native_id: str
    append: bool = Field(False, description="Add to a thread that has records, which is otherwise refused with 409.")


class ForkIn(Body):
    native_id: str
    checkpoint_id: str | None = Field(None, description="The main graph's latest by default.")


class StateIn(Body):
    state: Any


class DeleteCheckpointsIn(Body):
    """Give exactly one of the three."""

    checkpoint_ids: list[str] | None = Field(None, description="Every record with one of these ids.")
    keys: list[str] | None = Field(None, description="Exactly these records.")
    run_id: str | None = None


class PruneIn(Body):
    keep_last: int = Field(description="For each namespace, and at least 1. Their ancestors are kept too.")


@router.get("/sources/{int:source_id}/threads", response=Page[StoredThreadOut])
def list_stored_threads(request: SignedInRequest, source_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """The threads of a store, by id."""
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    return page_of_ids(source, operations.list_threads(source.root), paging)


@router.post("/sources/{int:source_id}/checkpoints", response={201: PutOut})
def put_checkpoint(request: SignedInRequest, source_id: int, body: StoredCheckpoint) -> Status[dict[str, Any]]:
    """Append a checkpoint. An unknown thread id starts a thread."""
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    checkpoint = converted({name: getattr(body, name) for name in body.model_fields_set}, NativeCheckpoint)
    plan = partial(operations.put, source.root, checkpoint)
    outcome = Operation(source, "thread.put", body.thread_id, plan, may_start_session=True).run(request.user)
    return Status(201, written(outcome, checkpoint_id=outcome.result, session_id=session_id_of(source, body.thread_id)))


@router.get(THREAD, response=Page[operations.CheckpointInfo])
def list_stored_checkpoints(request: SignedInRequest, session_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """The metadata of the thread's records, in file order."""
    session = stored_session(request.user, session_id, FORMAT.kind)
    return page_of_list(operations.list_checkpoints(session.source.root, session.native_id), paging)


@router.delete(THREAD, response=RemovalOut)
def delete_stored_thread(request: SignedInRequest, session_id: int, options: Query[DryRun]) -> dict[str, Any]:
    """Delete the thread and its ledger. It stays in Tracedesk as archived."""
    session = stored_session(request.user, session_id, FORMAT.kind)
    return _removal(editing.delete(session).run(request.user, dry_run=options.dry_run))


@router.get(THREAD + "/checkpoint", response=StoredCheckpoint, exclude_unset=True)
def get_stored_checkpoint(request: SignedInRequest, session_id: int, choice: Query[CheckpointChoice]) -> Any:
    """The last record that matches, with secrets masked."""
    session = stored_session(request.user, session_id, FORMAT.kind)
    namespace = [part for part in choice.namespace if part] if choice.namespace else None
    found = Thread(session.source.root, session.native_id).last(choice.checkpoint_id, namespace)
    if not found:
        raise NotFound("The thread has no such checkpoint.")
    return masked(members_of(found)) | {"thread_id": found.thread_id}


@router.post(THREAD + "/delete-checkpoints", response=RemovalOut)
def delete_checkpoints(
    request: SignedInRequest, session_id: int, body: DeleteCheckpointsIn, options: Query[DryRun]
) -> dict[str, Any]:
    """Delete records. Their children keep the id of the missing parent."""
    deletion = editing.delete_checkpoints(stored_session(request.user, session_id, FORMAT.kind), **body.model_dump())
    return _removal(deletion.run(request.user, dry_run=options.dry_run))


@router.post(THREAD + "/prune", response=RemovalOut)
def prune_thread(request: SignedInRequest, session_id: int, body: PruneIn, options: Query[DryRun]) -> dict[str, Any]:
    """Delete all but the last records and their ancestors."""
    session = stored_session(request.user, session_id, FORMAT.kind)
    return _removal(editing.prune(session, body.keep_last).run(request.user, dry_run=options.dry_run))


@router.post(THREAD + "/state", response={201: PutOut})
def update_state(request: SignedInRequest, session_id: int, body: StateIn) -> Status[dict[str, Any]]:
    """Append a child of the latest checkpoint that has this state."""
    session = stored_session(request.user, session_id, FORMAT.kind)
    plan = partial(operations.update_state, session.source.root, session.native_id, body.state)
    outcome = Operation(session.source, "thread.update_state", session.native_id, plan).run(request.user)
    return Status(201, written(outcome, checkpoint_id=outcome.result, session_id=session_id))


@router.post(THREAD + "/fork", response={201: NewSessionOut})
def fork_thread(request: SignedInRequest, session_id: int, body: ForkIn) -> Status[NewSessionOut]:
    """Start a new thread from the state of one checkpoint."""
    session = stored_session(request.user, session_id, FORMAT.kind)
    plan = partial(operations.fork, session.source.root, session.native_id, body.native_id, body.checkpoint_id)
    outcome = Operation(session.source, "thread.fork", body.native_id, plan, starts_session=True).run(request.user)
    return Status(201, NewSessionOut.made_by(outcome, session.source, body.native_id))


@router.post("/sessions/{int:session_id}/copy", response={201: NewSessionOut})
def copy_thread(request: SignedInRequest, session_id: int, body: ThreadCopyIn) -> Status[NewSessionOut]:
    """Copy a thread with its lineage and its ledger."""
    session = stored_session(request.user, session_id, FORMAT.kind)
    outcome = editing.copy(session, body.native_id, append=body.append).run(request.user)
    return Status(201, NewSessionOut.made_by(outcome, session.source, body.native_id))


def _removal(outcome: WriteOutcome[operations.Removal]) -> dict[str, Any]:
    removed, kept = outcome.result
    return written(outcome, count=len(removed), removed=removed, kept=kept)
