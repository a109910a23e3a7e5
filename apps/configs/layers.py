"""Checking a server together with those that its agent merges it with, which lie in other sources."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from apps.accounts.models import User
from apps.configfiles.data import Fields
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found
from apps.configfiles.layers import Layer, merged_faults
from apps.configfiles.reading import read_configs
from apps.configfiles.schema import Dialect, Fault, Level
from apps.configfiles.validation import Rejected
from apps.configs.models import Entry
from apps.configs.scan import sync_configs
from apps.configs.scopes import is_inside, share_a_machine
from apps.sources.models import Source
from apps.stores.registry import PROJECT


@dataclass(frozen=True, slots=True)
class _Store:
    """An agent's own store or a project, with its servers by name."""

    source: Source
    where: str
    servers: dict[str, Fields]

    def layer(self, name: str) -> Layer:
        return Layer(self.where, self.servers.get(name))


def faults_when_merged(entries: Iterable[Entry], user: User) -> dict[int, list[Fault]]:
    """By id, for the entries that are laid over others."""
    stores: dict[str, list[_Store]] = {}
    faults = {}
    for entry in entries:
        if entry.dialect.is_part(entry.scope) and not entry.gone:
            if entry.dialect_id not in stores:
                stores[entry.dialect_id] = _stores(entry.dialect, _sources(entry.dialect, user, hidden_too=False), user)
            faults[entry.pk] = _faults_in(entry.source, entry.dialect, entry.name, stores[entry.dialect_id])
    return faults


def check_merged(user: User, source: Source, draft: Draft, before: Found | None, after: Found | None) -> None:
    """Refuse an edit after which the agent would not start in some project, although it did before."""
    sides = [found for found in (before, after) if found]
    dialect = sides[0].place.dialect
    if not dialect.merges:
        return
    sources = _sources(dialect, user, hidden_too=user.is_admin)
    others = [each for each in sources if each != source and _work_together(each, source)]
    if source.kind != PROJECT:
        others = [each for each in others if each.kind == PROJECT]
    for other in others:
        sync_configs(other)
    stores = _stores(dialect, others, user)
    if user.is_admin and source.kind != PROJECT and not source.machine:
        stores += _unlisted_projects(source, draft, sides[0], {each.path for each in others})
    old, new = (_with_server(source, sides[0].path, found) for found in (before, after))
    for store in [new, *stores]:
        for name in {found.name for found in sides} if store.source.kind == PROJECT else ():
            known = _faults_in(store.source, dialect, name, [old, *stores])
            faults = _faults_in(store.source, dialect, name, [new, *stores])
            faults = [fault for fault in faults if fault not in known and fault.level != Level.NOTE]
            if faults and name not in new.servers:
                message = (
                    f"{store.where} only adds to {name}, and {dialect.label} would not start in that project "
                    "without this one. Remove it there first."
                )
                raise Rejected([Fault("name", message)])
            if faults:
                raise Rejected(faults)


def _with_server(source: Source, path: str, found: Found | None) -> _Store:
    return _Store(source, f"{path} of {source}", {found.name: found.fields} if found else {})


def _sources(dialect: Dialect, user: User, *, hidden_too: bool) -> list[Source]:
    sources = Source.objects.all() if hidden_too else Source.objects.visible_to(user)
    return list(sources.filter(kind__in=[PROJECT, *dialect.tools]).order_by("pk"))


def _stores(dialect: Dialect, sources: Sequence[Source], user: User) -> list[_Store]:
    readable = set(Source.objects.visible_to(user).values_list("pk", flat=True))
    stores = {source.pk: _Store(source, "a config that you cannot read", {}) for source in sources}
    for entry in Entry.objects.present().filter(source__in=sources, dialect_id=dialect.id):
        store = stores[entry.source_id]
        store.servers[entry.name] = entry.fields
        if entry.source_id in readable:
            stores[entry.source_id] = replace(store, where=f"{entry.path} of {store.source}")
    return list(stores.values())


def _unlisted_projects(source: Source, draft: Draft, edited: Found, listed: set[str]) -> list[_Store]:
    """The projects that the agent's own config names, and that are no source."""
    stores = []
    for folder in source.format.configs.known_projects(draft):
        project = Source(kind=PROJECT, path=os.path.realpath(folder), sample=source.sample)
        entries = read_configs(Draft(project.format.configs, Path(folder)), edited.kind).entries
        servers = [found for found in entries if found.place.dialect is edited.place.dialect]
        if not servers or project.path in listed:
            continue
        file = os.path.realpath(Path(folder, servers[0].path))
        if file != os.path.realpath(source.root / edited.path):  # The home folder may be among them.
            stores.append(_Store(project, file, {found.name: found.fields for found in servers}))
    return stores


def _faults_in(project: Source, dialect: Dialect, name: str, stores: Sequence[_Store]) -> list[Fault]:
    """What is wrong with a server for an agent that starts in this project."""
    stores = [store for store in stores if _work_together(store.source, project)]
    # Outside a repository, a project's own `.codex` looks like an agent's store and may have been added as one.
    projects = {store.source.path for store in stores if store.source.kind == PROJECT}
    users = [store for store in stores if store.source.kind != PROJECT]
    users = [store for store in users if os.path.dirname(store.source.path) not in projects]
    around = [store for store in stores if store.source.kind == PROJECT and is_inside(project.path, store.source.path)]
    around.sort(key=lambda store: len(store.source.path))
    return merged_faults(dialect, name, [each.layer(name) for each in users], [each.layer(name) for each in around])


def _work_together(first: Source, second: Source) -> bool:
    return share_a_machine(first, second) and first.sample == second.sample
