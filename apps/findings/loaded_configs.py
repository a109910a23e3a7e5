"""The configs that the sessions with a finding loaded, which is where a fix would go."""

from collections import Counter
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from apps.accounts.models import User
from apps.configfiles.schema import ConfigKind
from apps.configs.listing import visible_entries
from apps.configs.models import Entry
from apps.configs.scopes import reaches, shadowers
from apps.configs.uses import is_recorded
from apps.findings.models import Occurrence
from apps.sources.models import Source


class Loaded(NamedTuple):
    entry: Entry
    sessions: int


def loaded_configs(occurrences: QuerySet[Occurrence], user: User) -> list[Loaded]:
    """List the instruction files, settings and agents that reach those sessions, the most widely loaded first."""
    places = occurrences.values_list("session__source", "session__cwd", "session__agent")
    counts = list(places.annotate(Count("top_id", distinct=True)))
    agents = {agent for _, _, agent, _ in counts}
    is_always_loaded = Q(kind__in=[ConfigKind.INSTRUCTIONS, ConfigKind.SETTINGS])
    usable = visible_entries(user).present().filter(ignored="").defer("fields_json", "files_json")
    entries = list(filter(is_recorded, usable.filter(is_always_loaded | Q(kind=ConfigKind.AGENT, handle__in=agents))))
    stronger = shadowers(entries, user)
    sources = Source.objects.visible_to(user).in_bulk()
    sessions: Counter[Entry] = Counter()
    for source_id, cwd, agent, count in counts:
        source = sources[source_id]
        for entry in entries:
            if entry.kind == ConfigKind.AGENT and entry.handle != agent:
                continue
            if reaches(entry, source, cwd) and not any(reaches(other, source, cwd) for other in stronger[entry.pk]):
                sessions[entry] += count
    return sorted(map(Loaded._make, sessions.items()), key=lambda each: (-each.sessions, each.entry.pk))
