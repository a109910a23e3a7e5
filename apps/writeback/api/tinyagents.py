from typing import Any

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of_list
from apps.lib.errors import NotFound
from apps.stores.editing.unmasking import masked
from apps.stores.formats.tinyagents import operations
from apps.stores.formats.tinyagents.native import members_of
from apps.writeback import threads
from apps.writeback.access import store_of_kind, stored_session
from apps.writeback.native_ids import hidden_ids, session_id_of, session_ids, written_session
from apps.writeback.operation import Outcome
from apps.writeback.schemas import Body, DryRun, NewSessionOut, WrittenOut, written
from apps.writeback.threads import KIND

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


class CheckpointInfoOut(Schema):
    key: str = Field(description="Unique in the thread, which an id need not be.")
    thread_id: str
    checkpoint_id: str
    run_id: str | None
    parent_checkpoint_id: str | None
    namespace: list[str]
    next_nodes: list[str]
    has_interrupts: bool
    source: str
    step: int


class StoredThreadOut(Schema):
    native_id: str
    session_id: int | None


class PutOut(WrittenOut):
    checkpoint_id: str
    session_id: int | None


class RemovalOut(WrittenOut):
    count: int
    removed: list[CheckpointInfoOut]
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
    source = store_of_kind(request.user, source_id, KIND)
    hidden, ids = hidden_ids(source), session_ids(source)
    page = page_of_list([name for name in operations.list_threads(source.root) if name not in hidden], paging)
    return page | {"items": [{"native_id": name, "session_id": ids.get(name)} for name in page["items"]]}


@router.post("/sources/{int:source_id}/checkpoints", response={201: PutOut})
def put_checkpoint(request: SignedInRequest, source_id: int, body: StoredCheckpoint) -> Status[dict[str, Any]]:
    """Append a checkpoint. An unknown thread id starts a thread."""
    source = store_of_kind(request.user, source_id, KIND)
    outcome = threads.put(source, {name: getattr(body, name) for name in body.model_fields_set}).run(request.user)
    return Status(201, written(outcome, checkpoint_id=outcome.result, session_id=session_id_of(source, body.thread_id)))


@router.get(THREAD, response=Page[CheckpointInfoOut])
def list_stored_checkpoints(request: SignedInRequest, session_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """The metadata of the thread's records, in file order."""
    session = stored_session(request.user, session_id, KIND)
    return page_of_list(operations.list_checkpoints(session.source.root, session.native_id), paging)


@router.delete(THREAD, response=RemovalOut)
def delete_stored_thread(request: SignedInRequest, session_id: int, options: Query[DryRun]) -> dict[str, Any]:
    """Delete the thread and its ledger. It stays in Tracedesk as archived."""
    session = stored_session(request.user, session_id, KIND)
    return _removal(threads.delete(session).run(request.user, dry_run=options.dry_run))


@router.get(THREAD + "/checkpoint", response=StoredCheckpoint, exclude_unset=True)
def get_stored_checkpoint(request: SignedInRequest, session_id: int, choice: Query[CheckpointChoice]) -> Any:
    """The last record that matches, with secrets masked."""
    session = stored_session(request.user, session_id, KIND)
    namespace = [part for part in choice.namespace if part] if choice.namespace else None
    if not (found := operations.get(session.source.root, session.native_id, choice.checkpoint_id, namespace)):
        raise NotFound("The thread has no such checkpoint.")
    return masked(members_of(found)) | {"thread_id": found.thread_id}


@router.post(THREAD + "/delete-checkpoints", response=RemovalOut)
def delete_checkpoints(
    request: SignedInRequest, session_id: int, body: DeleteCheckpointsIn, options: Query[DryRun]
) -> dict[str, Any]:
    """Delete records. Their children keep the id of the missing parent."""
    deletion = threads.delete_checkpoints(stored_session(request.user, session_id, KIND), **body.model_dump())
    return _removal(deletion.run(request.user, dry_run=options.dry_run))


@router.post(THREAD + "/prune", response=RemovalOut)
def prune_thread(request: SignedInRequest, session_id: int, body: PruneIn, options: Query[DryRun]) -> dict[str, Any]:
    """Delete all but the last records and their ancestors."""
    session = stored_session(request.user, session_id, KIND)
    return _removal(threads.prune(session, body.keep_last).run(request.user, dry_run=options.dry_run))


@router.post(THREAD + "/state", response={201: PutOut})
def update_state(request: SignedInRequest, session_id: int, body: StateIn) -> Status[dict[str, Any]]:
    """Append a child of the latest checkpoint that has this state."""
    outcome = threads.update_state(stored_session(request.user, session_id, KIND), body.state).run(request.user)
    return Status(201, written(outcome, checkpoint_id=outcome.result, session_id=session_id))


@router.post(THREAD + "/fork", response={201: NewSessionOut})
def fork_thread(request: SignedInRequest, session_id: int, body: ForkIn) -> Status[NewSessionOut]:
    """Start a new thread from the state of one checkpoint."""
    session = stored_session(request.user, session_id, KIND)
    outcome = threads.fork(session, body.native_id, body.checkpoint_id).run(request.user)
    return Status(201, NewSessionOut.made_by(outcome, written_session(session.source, body.native_id)))


@router.post("/sessions/{int:session_id}/copy", response={201: NewSessionOut})
def copy_thread(request: SignedInRequest, session_id: int, body: ThreadCopyIn) -> Status[NewSessionOut]:
    """Copy a thread with its lineage and its ledger."""
    session = stored_session(request.user, session_id, KIND)
    outcome = threads.copy(session, body.native_id, append=body.append).run(request.user)
    return Status(201, NewSessionOut.made_by(outcome, written_session(session.source, body.native_id)))


def _removal(outcome: Outcome[operations.Removal]) -> dict[str, Any]:
    removed, kept = outcome.result
    return written(outcome, count=len(removed), removed=removed, kept=kept)
