"""What the Usage, Tools and Files pages share: filters from the URL, and links that keep them."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from django.utils import timezone

from apps.accounts.access import SignedInRequest
from apps.core.date_range import date_errors
from apps.core.tables import Sorting
from apps.core.times import zone_named
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.usage.days import DAY
from apps.usage.models import Rollup
from apps.usage.scope import Filters, Scope, parsed, person_of

F = TypeVar("F", bound=Filters)

DEFAULT_DAYS = 30
RANGES = (7, 30, 90)
LABELS = {"model": "Model", "person": "Person", "project": "Project", "agent": "Agent", "kind": "Store"}
FILTER_NAMES = ("from", "to", "tz", *LABELS)


class Choice(NamedTuple):
    label: str
    link: str
    current: bool


class Menu(NamedTuple):
    label: str
    is_set: bool
    choices: list[Choice]


@dataclass(frozen=True)
class FilterBar:
    request: SignedInRequest
    scope: Scope
    query: dict[str, str]  # The URL's, with the default range spelled out. Both ends are empty for all time.
    date_errors: dict[str, str] = field(default_factory=dict)  # With any, the page shows this bar and no report.

    def link(self, **changes: object) -> str:
        """To this page. None removes a parameter."""
        return _encoded({**self.query, "cursor": None, "format": None, **changes})

    def filters(self, **changes: object) -> str:
        """To another page, which takes over only the filters."""
        return _encoded({**{name: self.query.get(name) for name in FILTER_NAMES}, **changes})

    def api(self) -> str:
        dropped = {name: self.query.get(name) or None for name in ("from", "to")}
        page_only = dict.fromkeys(("day", "measure", "view", *(["by"] if self.query.get("by") == "class" else [])))
        return self.link(**dropped, **page_only, tz=self.scope.zone)

    def kept(self) -> dict[str, str]:
        """For the hidden fields of a form."""
        return {name: value for name, value in self.query.items() if name not in ("cursor", "format", "day")}

    def sorting(self, current: str, sort: str, order: str = "descending") -> Sorting:
        return Sorting(self.link(sort=sort), order if sort == current else "")

    def all_time(self) -> str:
        return self.link(**{"from": "", "to": ""})

    def ranges(self) -> list[Choice]:
        chosen = (self.query["from"], self.query["to"])
        choices = []
        for days in RANGES:
            first, last = _last_days(days)
            link = self.link(**{"from": first, "to": last, "day": None})
            choices.append(Choice(f"{days} days", link, chosen == (str(first), str(last))))
        return [*choices, Choice("All time", self.all_time(), chosen == ("", ""))]

    def has_own_range(self) -> bool:
        return not any(choice.current for choice in self.ranges())

    def menus(self) -> list[Menu]:
        user = self.request.user
        sources = list(Source.objects.counted_for(user).select_related("owner"))
        names = list(Session.objects.visible_to(user).values_list("project", "agent").distinct())
        kinds = {source.kind: source.format.label for source in sources}
        options = {
            "person": {name: name or "No owner" for name in map(person_of, sources)},
            "project": {name: name or "No project" for name, _ in names},
            "agent": {**{name: name for _, name in names if name}, **kinds},
            "kind": kinds,
            "model": {name: name or "Not recorded" for name in [self.scope.model] if name is not None},
        }
        return [self._menu(name, labels) for name, labels in options.items() if len(labels) > 1 or name in self.query]

    def _menu(self, name: str, labels: dict[str, str]) -> Menu:
        chosen = self.query.get(name)
        ordered = sorted(labels.items(), key=lambda item: item[1].casefold())
        choices = [Choice(label, self.link(**{name: key}), key == chosen) for key, label in ordered]
        title = LABELS[name] if chosen is None else f"{LABELS[name]}: {labels.get(chosen, chosen)}"
        return Menu(title, chosen is not None, [Choice("All", self.link(**{name: None}), chosen is None), *choices])


def read_filters(request: SignedInRequest, schema: type[F], recent: type[Rollup] | None = None) -> tuple[F, FilterBar]:
    """With no range in the URL, the last 30 days if `recent` has rows in them, and else all time."""
    query: dict[str, Any] = request.GET.dict()
    if "model" not in schema.model_fields:
        query.pop("model", None)
    errors = date_errors(query)
    if errors and not wants_csv(request):
        filters = parsed(schema, {**query, "from": None, "to": None})
        nothing = Scope({}, request.user, zone_named(filters.tz), model=query.get("model"))
        return filters, FilterBar(request, nothing, {"from": "", "to": "", **query}, errors)
    filters = parsed(schema, {**query, "from": query.get("from") or None, "to": query.get("to") or None})
    scope = Scope.of(request.user, filters)
    if scope.project:
        query["project"] = scope.project  # The address may have a former name.
    if recent and not {"from", "to"} & query.keys():
        lately = scope.between(*_last_days(DEFAULT_DAYS))
        scope = lately if lately.rows(recent).exists() else scope
    return filters, FilterBar(request, scope, {**query, "from": str(scope.first or ""), "to": str(scope.last or "")})


def wants_csv(request: SignedInRequest) -> bool:
    return request.GET.get("format") == "csv"


def _last_days(count: int) -> tuple[date, date]:
    today = timezone.localdate()
    return today - (count - 1) * DAY, today


def _encoded(query: dict[str, object]) -> str:
    return "?" + urlencode({name: value for name, value in query.items() if value is not None})
