from apps.sessions.models import Session, SessionQuerySet

KIND = "arc-llama"


class ChatQuerySet(SessionQuerySet):
    def in_store(self) -> "ChatQuerySet":
        """A chat that was deleted lives on as an archived session, and is no longer a chat."""
        return self.filter(source__kind=KIND, archived=False, replaced=False)


class Chat(Session):
    objects = ChatQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        proxy = True
