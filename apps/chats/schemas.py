from datetime import datetime
from typing import Any, Literal

from ninja import Field, Schema
from pydantic import AwareDatetime

from apps.stores.editing.chats import UNTITLED, Message
from apps.writeback.schemas import Body, WrittenOut


class ChatMessage(Body):
    role: str = Field(description="user, assistant, system or tool.")
    content: str
    timestamp: AwareDatetime | None = None
    status: Literal["completed", "stopped", "interrupted"] = "completed"
    images: list[str] = Field([], description="data: URLs.")
    thinking: str = ""

    def to_message(self) -> Message:
        seconds = self.timestamp.timestamp() if self.timestamp else None
        return Message(self.role, self.content, seconds, self.status, tuple(self.images), self.thinking)


class NewChatMessage(ChatMessage):
    role: str = Field(min_length=1, description="user, assistant, system or tool.")


class ChatCompaction(Body):
    boundary: int = Field(description="How many messages the summary stands for.")
    summary: str


class ChatIn(Body):
    source_id: int
    native_id: str | None = Field(None, description="A new UUID by default.")
    title: str = UNTITLED
    messages: list[NewChatMessage] = []
    folder: str = ""


class ChatChangesIn(Body):
    """Only the keys that are sent change."""

    title: str = ""
    folder: str = Field("", description="Empty for none.")


class WholeChatIn(Schema):
    """The answer of `GET /chats/{id}` can be edited and sent back."""

    revision: str
    title: str
    folder: str
    messages: list[ChatMessage]
    compaction: ChatCompaction | None


class ChatSummaryOut(Schema):
    id: int | None = Field(description="Its session's. Null until it has been synced.")
    source_id: int
    native_id: str
    title: str
    folder: str
    created_at: datetime | None
    updated_at: datetime | None
    message_count: int


class ChatOut(ChatSummaryOut):
    revision: str
    messages: list[ChatMessage]
    compaction: ChatCompaction | None


class WrittenChatOut(ChatOut, WrittenOut):
    pass


class ChatFolderOut(Schema):
    name: str = Field(description="Empty for the chats in no folder.")
    count: int


class ChatMatchOut(Schema):
    chat: ChatSummaryOut
    matching_message_indices: list[int] = Field(description="From 0; -1 is the title.")


class ChatImportIn(Schema):
    source_id: int
    chats: list[Any] = Field(description="The `chats` of an export file.")
    overwrite: bool = False


class ChatImportOut(Schema):
    imported: int
    skipped: int
    errors: int
    error_details: list[str]


class ChatExportOut(Schema):
    version: int
    exported_at: float = Field(description="Seconds since 1970, like all times in this file.")
    chats: list[dict[str, Any]]


class WipeIn(Body):
    source_id: int
    confirm: str = Field(description="The source's name.")


class WipedOut(WrittenOut):
    count: int
