from collections import Counter
from typing import Any, NamedTuple

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from msgspec.structs import asdict
from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.chats import editing, reading, schemas, whole_store
from apps.chats.models import CHAT_FORMATS
from apps.chats.schemas import ChatOut, WrittenChatOut
from apps.core.paging import Page, Paging, page_of_list
from apps.lib.errors import Invalid
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.editing.chats import Chat, Compaction
from apps.stores.editing.unmasking import masked
from apps.writeback.access import reachable, store_of_kind, stored_session
from apps.writeback.native_ids import session_ids
from apps.writeback.operation import WriteOutcome
from apps.writeback.schemas import DryRun, NewSessionOut, WrittenOut, written

router = Router(tags=["Chats"])


class ListedChat(NamedTuple):
    source: Source
    chat: Chat
    session_id: int | None


class ChatFilters(Schema):
    source_id: int | None = Field(None, description="All stores of chats on this server by default.")
    folder: str | None = Field(None, description="Empty for the chats in no folder.")


class ChatSearch(ChatFilters):
    q: str = Field(description="Plain text, in either case.")
    limit: int = Field(20, ge=1, le=500, description="Caps the chats, and each chat's indices.")


@router.get("/chats", response=Page[schemas.ChatSummaryOut])
def list_chats(request: SignedInRequest, filters: Query[ChatFilters], paging: Query[Paging]) -> dict[str, Any]:
    """Summaries, newest first."""
    page = page_of_list(_newest_first(request, filters.source_id, filters.folder), paging)
    return page | {"items": [_summary(each.source, each.chat, each.session_id) for each in page["items"]]}


@router.post("/chats", response={201: NewSessionOut})
def create_chat(request: SignedInRequest, body: schemas.ChatIn) -> Status[NewSessionOut]:
    """409 if the id, or the file name that it needs, is taken."""
    source = store_of_kind(request.user, body.source_id, *CHAT_FORMATS)
    messages = [each.to_message() for each in body.messages]
    outcome = editing.create(source, body.native_id, body.title, messages, body.folder).run(request.user)
    return Status(201, NewSessionOut.made_by(outcome, source, outcome.result.id))


@router.get("/chats/folders", response=Page[schemas.ChatFolderOut])
def list_chat_folders(request: SignedInRequest, paging: Query[Paging], source_id: int | None = None) -> dict[str, Any]:
    """The folders that hold chats, by name."""
    counts = Counter(each.chat.folder for each in _newest_first(request, source_id))
    return page_of_list([{"name": masked(name), "count": count} for name, count in sorted(counts.items())], paging)


@router.get("/chats/search", response=Page[schemas.ChatMatchOut])
def search_chats(request: SignedInRequest, search: Query[ChatSearch]) -> dict[str, Any]:
    """The newest chats whose title or messages hold the text."""
    if not search.q.strip():
        raise Invalid("q", "It must not be blank.")
    items = []
    for source, chat, session_id in _newest_first(request, search.source_id, search.folder):
        indices = reading.matching_indices(chat, search.q)[: search.limit]
        if indices:
            items.append({"chat": _summary(source, chat, session_id), "matching_message_indices": indices})
        if len(items) == search.limit:
            break
    return {"items": items, "next": None}


@router.get("/chats/export", response=schemas.ChatExportOut)
def export_chats(request: SignedInRequest, source_id: int, exact: bool = False) -> HttpResponse:
    """The file that the agent imports. Secrets are masked, unless the source's owner or an admin asks for `exact`."""
    file = reading.export(store_of_kind(request.user, source_id, *CHAT_FORMATS), request.user, exact=exact)
    headers = {"Content-Disposition": content_disposition_header(True, file.file_name), "Cache-Control": "no-store"}
    return HttpResponse(file.data, content_type="application/json", headers=headers)


@router.post("/chats/import", response=schemas.ChatImportOut)
def import_chats(
    request: SignedInRequest, response: HttpResponse, body: schemas.ChatImportIn, options: Query[DryRun]
) -> Any:
    """A bad entry is counted and described, and the rest are imported. A mask never replaces a stored secret.

    The answer is the agent's own summary, so the id of the change is in the header `Tracedesk-Change-Id`.
    """
    source = store_of_kind(request.user, body.source_id, *CHAT_FORMATS)
    importing = whole_store.import_chats(source, body.chats, overwrite=body.overwrite)
    outcome = importing.run(request.user, dry_run=options.dry_run)
    if outcome.change_id:
        response["Tracedesk-Change-Id"] = outcome.change_id
    return outcome.result


@router.post("/chats/wipe", response=schemas.WipedOut)
def wipe_chats(request: SignedInRequest, body: schemas.WipeIn, options: Query[DryRun]) -> dict[str, Any]:
    """Delete every chat of a store. Its other files stay."""
    source = store_of_kind(request.user, body.source_id, *CHAT_FORMATS)
    outcome = whole_store.wipe(source, body.confirm).run(request.user, dry_run=options.dry_run)
    return written(outcome, count=outcome.result.total)


@router.get("/chats/{int:session_id}", response=ChatOut)
def get_chat(request: SignedInRequest, session_id: int) -> dict[str, Any]:
    """The whole chat, with secrets masked."""
    session = stored_session(request.user, session_id, *CHAT_FORMATS)
    return _whole(session, reading.stored_chat(reading.open_store(session.source), session.native_id))


@router.put("/chats/{int:session_id}", response=WrittenChatOut)
def save_chat(request: SignedInRequest, session_id: int, body: schemas.WholeChatIn) -> dict[str, Any]:
    """Replace the chat. 409 if it changed since that revision. Masked text that is unchanged keeps its secrets."""
    session = stored_session(request.user, session_id, *CHAT_FORMATS)
    messages = [each.to_message() for each in body.messages]
    compaction = Compaction(**body.compaction.model_dump()) if body.compaction else None
    saving = editing.save(session, body.revision, body.title, body.folder, messages, compaction)
    return _saved(session, saving.run(request.user))


@router.patch("/chats/{int:session_id}", response=WrittenChatOut)
def change_chat(request: SignedInRequest, session_id: int, body: schemas.ChatChangesIn) -> dict[str, Any]:
    """Rename a chat, or move it to another folder."""
    session = stored_session(request.user, session_id, *CHAT_FORMATS)
    return _saved(session, editing.change(session, **body.model_dump(exclude_unset=True)).run(request.user))


@router.delete("/chats/{int:session_id}", response=WrittenOut)
def delete_chat(request: SignedInRequest, session_id: int, options: Query[DryRun]) -> dict[str, Any]:
    """Delete the chat's file. It stays in Tracedesk as an archived session."""
    session = stored_session(request.user, session_id, *CHAT_FORMATS)
    return written(editing.delete(session).run(request.user, dry_run=options.dry_run))


@router.post("/chats/{int:session_id}/messages", response={201: WrittenChatOut})
def add_chat_message(request: SignedInRequest, session_id: int, body: schemas.NewChatMessage) -> Status[Any]:
    """Add a message at the end."""
    session = stored_session(request.user, session_id, *CHAT_FORMATS)
    return Status(201, _saved(session, editing.add_message(session, body.to_message()).run(request.user)))


def _newest_first(request: SignedInRequest, source_id: int | None, folder: str | None = None) -> list[ListedChat]:
    if source_id is None:
        sources = reachable(Source.objects.wholly_visible_to(request.user).filter(kind__in=CHAT_FORMATS).order_by("pk"))
    else:
        sources = [store_of_kind(request.user, source_id, *CHAT_FORMATS)]
    found = []
    for source in sources:
        ids = session_ids(source)
        for chat in reading.listed_chats(source):
            if folder in (None, chat.folder):
                found.append(ListedChat(source, chat, ids.get(chat.id)))
    return sorted(found, key=lambda each: -(each.chat.updated_at or 0))


def _summary(source: Source, chat: Chat, session_id: int | None) -> dict[str, Any]:
    return {
        "id": session_id,
        "source_id": source.pk,
        "native_id": chat.id,
        "title": masked(chat.title),
        "folder": masked(chat.folder),
        "created_at": reading.moment_of(chat.created_at),
        "updated_at": reading.moment_of(chat.updated_at),
        "message_count": len(chat.messages),
    }


def _saved(session: Session, outcome: WriteOutcome[Chat]) -> dict[str, Any]:
    return written(outcome, **_whole(session, outcome.result))


def _whole(session: Session, chat: Chat) -> dict[str, Any]:
    messages = map(reading.shown_message, chat.messages)
    return _summary(session.source, chat, session.pk) | {
        "revision": reading.revision_of(chat),
        "messages": [asdict(each) | {"timestamp": reading.moment_of(each.timestamp)} for each in messages],
        "compaction": masked(asdict(chat.compaction)) if chat.compaction else None,
    }
