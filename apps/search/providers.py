"""How a higher app makes its own things, such as comments, findable from the one search box."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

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


Provider = Callable[[User, "Query"], Iterable[Hit]]

_providers: dict[str, Provider] = {}


def register(kind: str, provider: Provider) -> None:
    """Call it from `AppConfig.ready`. `kind` is a lower-case word for the `kind:` filter, such as "comment".

    The provider yields what this person may read, and may yield too much: search keeps the hits for which
    `query.matches` holds (on the text, with the title if there is no session), and applies the filters.
    """
    _providers[kind] = provider


def kinds() -> Mapping[str, Provider]:
    return _providers
