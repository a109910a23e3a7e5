"""How a higher app makes its own things, such as comments, findable from the one search box."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

from apps.accounts.models import User

if TYPE_CHECKING:
    from apps.search.query import Query


@dataclass(frozen=True, slots=True)
class Hit:
    title: str
    url: str
    label: str  # Such as "Comment" or "Skill".
    text: str  # All of it, masked. Search cuts and marks the snippet.
    session_id: int | None = None  # Puts the hit in that session's group.
    step_key: str | None = None


# It yields what this person may read, and may yield too much: search keeps the hits for which `query.matches` holds
# (on the text, with the title if there is no session), and applies the filters.
Provider = Callable[[User, "Query"], Iterable[Hit]]


def kinds() -> dict[str, Provider]:
    """Return the providers that config/parts.py lists, by their word in the `kind:` filter."""
    return {kind: import_string(path) for kind, path in import_string("config.parts.SEARCH_PROVIDERS").items()}
