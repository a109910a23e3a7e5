from apps.sessions.models import Session, SessionQuerySet
from apps.writeback.access import WRITINGS

CHAT_FORMATS = {kind: writing.chats for kind, writing in WRITINGS.items() if writing.chats}


class ChatQuerySet(SessionQuerySet):
    def in_store(self) -> "ChatQuerySet":
        """Leave out deleted chats, which live on as archived sessions."""
        return self.filter(source__kind__in=CHAT_FORMATS, archived=False, replaced=False)


class Chat(Session):
    objects = ChatQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        proxy = True
