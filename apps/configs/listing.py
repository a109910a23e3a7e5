"""Entries as a list shows them, and finding the one that is asked for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from apps.accounts.models import User
from apps.configfiles.entries import Scaffold
from apps.configfiles.schema import ConfigKind, Fault, Level
from apps.configs.merged_servers import faults_when_merged
from apps.configs.models import SECTIONS, Entry, EntryQuerySet
from apps.configs.scan import sync_configs
from apps.configs.scopes import shadowers
from apps.configs.uses import Figures, figures_of
from apps.lib.errors import NotFound
from apps.stores.format import Format
from apps.stores.registry import FORMATS


@dataclass(frozen=True, slots=True)
class Row:
    entry: Entry
    figures: Figures
    shadowed_by: list[Entry]
    merged_faults: list[Fault] | None  # None unless its agent lays it over another.

    @property
    def faults(self) -> list[Fault]:
        faults = self.entry.faults if self.merged_faults is None else self.merged_faults
        if self.entry.ignored:
            return [Fault("file", self.entry.ignored, Level.RULE), *faults]
        return faults

    @property
    def failure_filter(self) -> str:
        """The session list's filter for the sessions behind its failures."""
        return "failed_calls" if self.entry.kind in (ConfigKind.MCP_SERVER, ConfigKind.SKILL) else "failing"

    @property
    def is_invalid(self) -> bool:
        return bool(self.entry.unreadable) or any(fault.level == Level.ERROR for fault in self.faults)


FLAGS: dict[str, Callable[[Row], bool]] = {
    "invalid": lambda row: row.is_invalid,
    "unused": lambda row: row.figures.never_used,
    "failing": lambda row: bool(row.figures.failures),
}


def holding(entries: Iterable[Entry], words: str) -> list[Entry]:
    return [each for each in entries if words.casefold() in f"{each.name}\n{each.path}\n{each.fields_json}".casefold()]


def rows_of(entries: Sequence[Entry], user: User) -> list[Row]:
    stronger = shadowers(entries, user)
    figures = figures_of(entries, user, stronger)
    faults = faults_when_merged(entries, user)
    return [Row(entry, figures[entry.pk], stronger[entry.pk], faults.get(entry.pk)) for entry in entries]


def visible_entries(user: User) -> EntryQuerySet:
    return Entry.objects.visible_to(user).select_related("source")


def visible_entry(user: User, kind: ConfigKind, entry_id: int) -> Entry:
    """Load an entry, in step with the disk."""
    entry = visible_entries(user).filter(kind=kind, pk=entry_id).first()
    if not entry:
        raise NotFound(f"There is no such {SECTIONS[kind].noun}.")
    if sync_configs(entry.source):
        entry.refresh_from_db()
    return entry


def scaffolded_format() -> tuple[Format, Scaffold]:
    """Return the format of which a store can be started with an agent in it, and the way to do that."""
    return next((each, each.configs.scaffold) for each in FORMATS.values() if each.configs.scaffold)
