"""Changes to tinyagents threads."""

from collections.abc import Collection, Mapping
from typing import Any

from apps.lib.errors import Conflict, Invalid, NotFound
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.editing.plans import Plan
from apps.stores.editing.unmasking import unmasked
from apps.stores.formats.tinyagents import operations
from apps.stores.formats.tinyagents.native import members_of, parse_checkpoint
from apps.stores.formats.tinyagents.operations import Removal
from apps.writeback.native_ids import check_new_id, check_not_purged
from apps.writeback.operation import Operation

KIND = "tinyagents"


def put(source: Source, members: Mapping[str, Any]) -> Operation[str]:
    """The agent resumes from the new state, so masks read from its parent get their secrets back."""

    def plan() -> Plan[str]:
        checkpoint = parse_checkpoint(members)
        check_not_purged(source, checkpoint.thread_id)
        before = operations.get(source.root, checkpoint.thread_id, checkpoint.parent_checkpoint_id)
        if before := before or operations.get(source.root, checkpoint.thread_id):
            checkpoint = parse_checkpoint(unmasked(dict(members), members_of(before)))
        return operations.put(source.root, checkpoint)

    return Operation(source, "thread.put", members["thread_id"], plan, starts_session=True)


def update_state(session: Session, state: Any) -> Operation[str]:
    root, thread_id = session.source.root, session.native_id

    def plan() -> Plan[str]:
        latest = operations.get(root, thread_id, namespace=())
        return operations.update_state(root, thread_id, unmasked(state, latest and latest.state, "state"))

    return Operation(session.source, "thread.update_state", thread_id, plan)


def fork(session: Session, native_id: str, checkpoint_id: str | None) -> Operation[str]:
    def plan() -> Plan[str]:
        check_new_id(session.source, native_id)
        if operations.get(session.source.root, native_id):
            raise Conflict(f"The thread {native_id!r} already has checkpoints. Choose another id.")
        return operations.fork(session.source.root, session.native_id, native_id, checkpoint_id)

    return Operation(session.source, "thread.fork", native_id, plan, {"thread_id": "native_id"}, starts_session=True)


def copy(session: Session, native_id: str, *, append: bool = False) -> Operation[int]:
    def plan() -> Plan[int]:
        check_new_id(session.source, native_id)
        if append and native_id == session.native_id:
            raise Invalid("native_id", "A thread cannot be appended to itself.")
        planned = operations.copy_thread(session.source.root, session.native_id, native_id, append=append)
        if not planned.result:
            raise NotFound("This thread is no longer in its store.")
        return planned

    return Operation(session.source, "thread.copy", native_id, plan, starts_session=True, is_copy=not append)


def delete(session: Session) -> Operation[Removal]:
    source, thread_id = session.source, session.native_id
    return Operation(source, "thread.delete", thread_id, lambda: operations.delete_thread(source.root, thread_id))


def delete_checkpoints(
    session: Session,
    *,
    checkpoint_ids: Collection[str] | None = None,
    keys: Collection[str] | None = None,
    run_id: str | None = None,
) -> Operation[Removal]:
    root, thread_id = session.source.root, session.native_id

    def plan() -> Plan[Removal]:
        if sum(each is not None for each in (checkpoint_ids, keys, run_id)) != 1:
            raise Invalid("checkpoint_ids", "Give exactly one of checkpoint_ids, keys and run_id.")
        if run_id is not None:
            return operations.delete_by_run(root, thread_id, run_id)
        if keys is not None:
            return operations.delete_by_key(root, thread_id, keys)
        return operations.delete_checkpoints(root, thread_id, checkpoint_ids or ())

    return Operation(session.source, "thread.delete_checkpoints", thread_id, plan)


def prune(session: Session, keep_last: int) -> Operation[Removal]:
    source, thread_id = session.source, session.native_id
    return Operation(source, "thread.prune", thread_id, lambda: operations.prune(source.root, thread_id, keep_last))
