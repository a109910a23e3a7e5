"""What a format provides if Tracedesk can write its sessions."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apps.stores.editing.chats import Chats
from apps.stores.editing.conversation import Message, Part
from apps.stores.editing.plans import Plan


@dataclass(frozen=True, slots=True)
class Copies:
    """How any session's conversation is saved as a new session of this format."""

    save: Callable[[Path, str, str, Sequence[Message]], Plan[Any]]  # Takes the root, the new id and the title.
    lacks: Mapping[Part, str]  # What the format has no place for, in the words that people are shown.
    dated_by_messages: bool = False  # Nothing notes when the copy was made, so retention may take it at once.


@dataclass(frozen=True, slots=True)
class Web:
    """The routes and pages that exist for this format alone. They are in its `web` package, which may use Django."""

    router: str  # The dotted path of its API router, for config/api.py.
    urls: str = ""  # That of its pages' URLconf, for config/urls.py.

    # Templates under web/templates/, which the shared pages include.
    session_menu: str = ""  # Entries under More. This and the next are shown to those who can change the session.
    checkpoint_actions: str = ""
    session_meta: str = ""  # Under the session's title.
    source_actions: str = ""  # In the source's row under Sources.

    message_gist: Callable[[Any], str] = lambda value: ""  # For a message in a checkpoint's state, its role and words.


@dataclass(frozen=True, slots=True)
class Writing:
    new_store_folders: tuple[str, ...]  # Those that an empty store has.
    copies: Copies | None = None
    chats: Chats | None = None  # Its sessions are chats, which the Chats pages and routes manage.
    web: Web | None = None
    known_by_id: bool = False  # Its sessions share titles, so the list of changes gives their ids.

    check_undo: Callable[[Path, Set[str]], None] = lambda root, deleted_paths: None
    """Raises Conflict if an undo that deletes these files would leave the store broken."""
