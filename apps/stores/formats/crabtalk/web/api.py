from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import msgspec
from ninja import Field, Query, Router, Schema, Status
from pydantic import AwareDatetime

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging
from apps.lib.errors import NotFound
from apps.sources.models import Source
from apps.stores.editing.plans import Plan
from apps.stores.editing.unmasking import masked
from apps.stores.formats.crabtalk import FORMAT, operations
from apps.stores.formats.crabtalk.web import editing
from apps.sync.retiring import retire
from apps.writeback.access import store_of_kind
from apps.writeback.native_ids import hidden_ids, page_of_ids, require_shown, session_id_of
from apps.writeback.operation import Operation
from apps.writeback.schemas import Body, DryRun, WrittenOut, written

SESSIONS = "/sources/{int:source_id}/sessions"
SESSION = SESSIONS + "/{native_id}"

router = Router(tags=["crabtalk"])


class CrabtalkMetaOut(Schema):
    agent: str
    created_by: str
    created_at: datetime
    title: str
    uptime_secs: int
    topic: str | None
    updated_at: datetime | None
    message_count: int | None
    summary: str | None


class CrabtalkSessionOut(Schema):
    native_id: str
    session_id: int | None
    meta: CrabtalkMetaOut | None = Field(description="Null if it is missing or damaged.")


class WrittenCrabtalkSessionOut(CrabtalkSessionOut, WrittenOut):
    pass


class WorkingContextOut(CrabtalkSessionOut):
    entries: list[dict[str, Any]] = Field(description="The history entries after the last compaction.")
    archive_name: str | None = Field(description="Of that compaction's summary.")


class CrabtalkSessionIn(Body):
    agent: str
    created_by: str


class CrabtalkMetaIn(Body):
    """Only the keys that are sent change."""

    title: str = ""
    topic: str | None = None
    agent: str = ""
    created_by: str = ""
    created_at: AwareDatetime | None = None
    uptime_secs: int = 0
    updated_at: AwareDatetime | None = None
    message_count: int | None = None
    summary: str | None = None


class EntriesIn(Body):
    entries: list[dict[str, Any]] = Field(description='Each is `{"message": {"role", "content", …}}`.')


class EventsIn(Body):
    events: list[dict[str, Any]] = Field(
        description="Each has `ts`, and an `event` of tool_start, tool_result, user_steered or done with its keys."
    )


class CompactionMarkerIn(Body):
    archive_name: str = Field(description="The name under which the daemon has stored the summary.")


class AppendedOut(WrittenOut):
    session_id: int | None
    steps: list[int] = Field(description="The numbers of the new step files.")


@router.get(SESSIONS, response=Page[CrabtalkSessionOut])
def list_crabtalk_sessions(request: SignedInRequest, source_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """The session folders that have a readable `meta`."""
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    metas = operations.list_sessions(source.root)
    page = page_of_ids(source, metas, paging)
    for item in page["items"]:
        item["meta"] = masked(msgspec.to_builtins(metas[item["native_id"]]))
    return page


@router.post(SESSIONS, response={201: WrittenCrabtalkSessionOut})
def create_crabtalk_session(
    request: SignedInRequest, source_id: int, body: CrabtalkSessionIn
) -> Status[dict[str, Any]]:
    """Start the next-numbered session of an agent and a sender."""
    source = store_of_kind(request.user, source_id, FORMAT.kind)

    def plan() -> Plan[str]:
        return operations.create_session(source.root, body.agent, body.created_by, avoiding=hidden_ids(source))

    creation = Operation(source, "session.create", body.agent, plan, before_write=partial(retire, source))
    outcome = creation.run(request.user)
    return Status(201, written(outcome, **_described(source, outcome.result)))


@router.get("/sources/{int:source_id}/latest-session", response=CrabtalkSessionOut)
def find_latest_session(request: SignedInRequest, source_id: int, agent: str, created_by: str) -> dict[str, Any]:
    """The session of this agent and sender that has the highest number. 404 if there is none."""
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    native_id = operations.find_latest_session(source.root, agent, created_by)
    if not native_id:
        raise NotFound("The store has no session of this agent and sender.")
    require_shown(source, native_id)
    return _described(source, native_id)


@router.get(SESSION, response=WorkingContextOut)
def load_working_context(request: SignedInRequest, source_id: int, native_id: str) -> dict[str, Any]:
    """What the daemon would resume from, with secrets masked."""
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    require_shown(source, native_id)
    context = operations.load_session(source.root, native_id)
    if not context:
        raise NotFound(f"The store has no session folder {native_id!r} with a meta file.")
    return _described(source, native_id) | {"entries": masked(context.entries), "archive_name": context.archive_name}


@router.patch(SESSION, response=WrittenCrabtalkSessionOut)
def update_meta(request: SignedInRequest, source_id: int, native_id: str, body: CrabtalkMetaIn) -> dict[str, Any]:
    """Change keys of the session's `meta`. The others keep their bytes."""
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    changes = msgspec.to_builtins(body.model_dump(exclude_unset=True))
    return written(editing.update_meta(source, native_id, changes).run(request.user), **_described(source, native_id))


@router.delete(SESSION, response=WrittenOut)
def delete_crabtalk_session(
    request: SignedInRequest, source_id: int, native_id: str, options: Query[DryRun]
) -> dict[str, Any]:
    """Delete the session's files. It stays in Tracedesk as archived."""
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    return written(editing.delete(source, native_id).run(request.user, dry_run=options.dry_run))


@router.post(SESSION + "/messages", response={201: AppendedOut})
def append_messages(request: SignedInRequest, source_id: int, native_id: str, body: EntriesIn) -> Status[Any]:
    """Add a step file for each entry. 409 if a daemon may have the session open."""
    return _append(request, source_id, native_id, "session.add_messages", operations.append_messages, body.entries)


@router.post(SESSION + "/events", response={201: AppendedOut})
def append_events(request: SignedInRequest, source_id: int, native_id: str, body: EventsIn) -> Status[Any]:
    """Add a step file for each event. 409 if a daemon may have the session open."""
    return _append(request, source_id, native_id, "session.add_events", operations.append_events, body.events)


@router.post(SESSION + "/compactions", response={201: AppendedOut})
def append_compaction(
    request: SignedInRequest, source_id: int, native_id: str, body: CompactionMarkerIn
) -> Status[Any]:
    """Add a compaction marker. 409 if a daemon may have the session open."""
    return _append(request, source_id, native_id, "session.compact", operations.append_compaction, body.archive_name)


def _append(
    request: SignedInRequest, source_id: int, native_id: str, action: str, append: Callable[..., Any], records: object
) -> Status[dict[str, Any]]:
    source = store_of_kind(request.user, source_id, FORMAT.kind)
    plan = partial(append, source.root, native_id, records)
    outcome = Operation(source, action, native_id, plan, may_start_session=True).run(request.user)
    return Status(201, written(outcome, steps=outcome.result, session_id=session_id_of(source, native_id)))


def _described(source: Source, native_id: str) -> dict[str, Any]:
    meta = masked(editing.stored_meta(source, native_id)) or None
    return {"native_id": native_id, "session_id": session_id_of(source, native_id), "meta": meta}
