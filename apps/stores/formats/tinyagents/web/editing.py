"""The changes to a thread that both pages and the API make."""

from functools import partial
from typing import Any

from apps.lib.errors import Invalid
from apps.sessions.models import Session
from apps.stores.formats.tinyagents import operations
from apps.writeback.operation import Operation


def copy(session: Session, native_id: str, *, append: bool = False) -> Operation[int]:
    if append and native_id == session.native_id:
        raise Invalid("native_id", "A thread cannot be appended to itself.")
    plan = partial(operations.copy_thread, session.source.root, session.native_id, native_id, append=append)
    return Operation(session.source, "thread.copy", native_id, plan, starts_session=True, is_copy=not append)


def delete(session: Session) -> Operation[operations.Removal]:
    plan = partial(operations.delete_thread, session.source.root, session.native_id)
    return Operation(session.source, "thread.delete", session.native_id, plan)


def delete_checkpoints(session: Session, **choice: Any) -> Operation[operations.Removal]:
    plan = partial(operations.delete_checkpoints, session.source.root, session.native_id, **choice)
    return Operation(session.source, "thread.delete_checkpoints", session.native_id, plan)


def prune(session: Session, keep_last: int) -> Operation[operations.Removal]:
    plan = partial(operations.prune, session.source.root, session.native_id, keep_last)
    return Operation(session.source, "thread.prune", session.native_id, plan)
