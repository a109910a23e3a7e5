"""Whether a person can see the things that someone else's filter names, such as a project or a branch."""

from functools import cached_property

from apps.accounts.models import User
from apps.reviews.handover import visible_tags
from apps.reviews.models import Tag
from apps.sessions.filters import all_filters, chosen_filters
from apps.sessions.models import Session

# Their values tell nothing of any source. Those of every other filter are taken to, unless it is a flag.
NEUTRAL_FILTERS = {"assignee", "days", "from", "kind", "person", "signal", "to", "verdict"}


class Sight:
    """What one person can see. It fetches each kind of name once, however many queries it is asked about."""

    def __init__(self, user: User) -> None:
        self.user = user
        self._choices: dict[str, set[str]] = {}

    def covers(self, query: str) -> bool:
        return all(self._sees(name, value) for name, value in chosen_filters(query).items())

    def _sees(self, name: str, value: str) -> bool:
        definition = all_filters().get(name)
        if not definition or definition.flag or name in NEUTRAL_FILTERS:
            return True
        if name == "tag":
            return value.lower() not in self._hidden_tags
        if not definition.choices or name == "project":  # A former name is not among the choices.
            return Session.objects.visible_to(self.user).filter(definition.condition(value, self.user)).exists()
        if name not in self._choices:
            self._choices[name] = {choice for choice, _ in definition.choices(self.user)}
        return value in self._choices[name]

    @cached_property
    def _hidden_tags(self) -> set[str]:
        """Tags that only hidden sessions have. One that no session has is just the filter's own word, like its name."""
        hidden = Tag.objects.exclude(name__in=visible_tags(self.user).values("name"))
        return set(hidden.values_list("name", flat=True).distinct())
