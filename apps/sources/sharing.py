"""How widely a source is shared, and how widely a new one is unless someone chooses."""

from dataclasses import dataclass

from apps.accounts.models import User
from apps.accounts.people import real_people
from apps.sources.models import Visibility

NARROWEST_FIRST = [Visibility.PRIVATE.value, Visibility.TOTALS.value, Visibility.TEAM.value]


def narrowest(*visibilities: str) -> str:
    return str(min(visibilities, key=NARROWEST_FIRST.index))


def widest(*visibilities: str) -> str:
    return str(max(visibilities, key=NARROWEST_FIRST.index))


@dataclass(frozen=True, slots=True)
class Sharing:
    visibility: str
    owner: User | None

    @property
    def width(self) -> int:
        return NARROWEST_FIRST.index(self.visibility)

    def is_wider_than(self, earlier: "Sharing") -> bool:
        """Whether someone sees more than before. A new owner does, unless the team could read it anyway."""
        if earlier.visibility == Visibility.TEAM:
            return False
        return self.width > earlier.width or self.owner != earlier.owner


def default_visibility() -> str:
    """Team for someone who is alone, so that the first colleague finds something. Otherwise private."""
    if real_people().count() > 1:
        return Visibility.PRIVATE
    return Visibility.TEAM
