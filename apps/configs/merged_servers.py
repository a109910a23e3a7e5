"""Checking a server that its agent puts together from several sources: a project's keys laid over the user's."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from apps.accounts.models import User
from apps.configfiles.data import Fields, merged
from apps.configfiles.draft import Draft
from apps.configfiles.editing import Rejected
from apps.configfiles.entries import Found
from apps.configfiles.folders import Folders
from apps.configfiles.reading import read_configs
from apps.configfiles.schema import Dialect, Fault, Level
from apps.configs.models import Entry
from apps.configs.scan import sync_configs
from apps.configs.scopes import is_inside, share_a_machine
from apps.sources.models import Source
from apps.stores.registry import FORMATS, PROJECT

MAX_SUBFOLDERS = 20_000  # Of one project.
_NOT_SEARCHED = frozenset({".git", ".venv", "node_modules"})


@dataclass(slots=True)
class _Layer:
    """An agent's own store or a project, with its servers by name."""

    source: Source
    where: str  # The file, as the person who asks may know it.
    servers: dict[str, Fields]


def faults_when_merged(entries: Iterable[Entry], user: User) -> dict[int, list[Fault]]:
    """List, by id, the faults of the entries that are laid over others."""
    layers: dict[str, list[_Layer]] = {}
    faults = {}
    for entry in entries:
        if entry.dialect.is_part(entry.scope) and not entry.gone:
            if entry.dialect_id not in layers:
                sources = Source.objects.wholly_visible_to(user).filter(kind__in=[PROJECT, *entry.dialect.read_by])
                layers[entry.dialect_id] = _layers(entry.dialect, list(sources.order_by("pk")), user)
            faults[entry.pk] = _faults_in(entry.source, entry.dialect, entry.name, layers[entry.dialect_id])
    return faults


def check_merged(user: User, source: Source, draft: Draft, before: Found | None, after: Found | None) -> None:
    """Refuse an edit after which the agent would not start in some project, although it did before."""
    sides = [found for found in (before, after) if found]
    dialect = sides[0].dialect
    if not dialect.merges:
        return
    others = _other_layers(user, source, draft, sides[0])
    where = f"{sides[0].path} of {source}"
    old = _Layer(source, where, {before.name: before.fields} if before else {})
    new = _Layer(source, where, {after.name: after.fields} if after else {})
    for project in [new, *others]:
        if project.source.kind != PROJECT:
            continue
        for name in old.servers | new.servers:
            known = _faults_in(project.source, dialect, name, [old, *others])
            faults = _faults_in(project.source, dialect, name, [new, *others])
            faults = [fault for fault in faults if fault not in known and fault.level != Level.NOTE]
            if faults and name not in new.servers:
                cause = f"{project.where} only adds to {name}, and {dialect.label} would not start in that project"
                faults = [Fault("name", f"{cause} without this one. Remove it there first.")]
            if faults:
                raise Rejected(faults)


def _other_layers(user: User, source: Source, draft: Draft, edited: Found) -> list[_Layer]:
    sources = Source.objects.all() if user.is_admin else Source.objects.wholly_visible_to(user)
    kinds = [PROJECT]
    if source.kind == PROJECT:
        kinds += edited.dialect.read_by
    sources = sources.filter(kind__in=kinds).exclude(pk=source.pk).order_by("pk")
    others = [other for other in sources if _work_together(other, source)]
    for other in others:
        sync_configs(other)
    layers = _layers(edited.dialect, others, user)
    if user.is_admin and not source.machine:
        listed = {each.path for each in [source, *others] if each.kind == PROJECT}
        tops = [source.path] if source.kind == PROJECT else [*listed, *draft.configs.known_projects(draft)]
        layers += _unlisted_projects(source, draft, edited, _with_subfolders(tops, edited.dialect) - listed)
    return layers


def _layers(dialect: Dialect, sources: Sequence[Source], user: User) -> list[_Layer]:
    readable = set(Source.objects.wholly_visible_to(user).values_list("pk", flat=True))
    layers = {source.pk: _Layer(source, "a config that you cannot read", {}) for source in sources}
    for entry in Entry.objects.present().filter(source__in=sources, dialect_id=dialect.id):
        layer = layers[entry.source_id]
        layer.servers[entry.name] = entry.fields
        if entry.source_id in readable:
            layer.where = f"{entry.path} of {layer.source}"
    return list(layers.values())


def _with_subfolders(projects: Iterable[str], dialect: Dialect) -> set[str]:
    """List these projects, and the folders in their repositories that have such a config of their own."""
    folders = set(map(os.path.realpath, projects))
    for project in list(folders):
        if not os.path.exists(os.path.join(project, ".git")):  # Then the agent's trust ends at the folder itself.
            continue
        places = FORMATS[PROJECT].configs.places(Folders(Path(project)))
        files = [place.path for place in places if place.dialect is dialect]
        for folder, children, _ in islice(os.walk(project), MAX_SUBFOLDERS):
            children[:] = sorted(set(children) - _NOT_SEARCHED)
            if any(os.path.isfile(os.path.join(folder, file)) for file in files):
                folders.add(folder)
    return folders


def _unlisted_projects(source: Source, draft: Draft, edited: Found, folders: set[str]) -> Iterator[_Layer]:
    """Read the servers of folders that are no source."""
    for folder in sorted(folders):
        theirs = Draft(FORMATS[PROJECT].configs, Path(folder))
        project = Source(kind=PROJECT, path=folder, sample=source.sample)
        servers = [found for found in read_configs(theirs, edited.kind).entries if found.dialect is edited.dialect]
        if not servers:
            continue
        file = theirs.folders.full_path(servers[0].path)
        if file != draft.folders.full_path(edited.path):  # The home folder may be among them.
            yield _Layer(project, file, {found.name: found.fields for found in servers})


def _faults_in(project: Source, dialect: Dialect, name: str, layers: Sequence[_Layer]) -> list[Fault]:
    """List what is wrong with a server for an agent that starts in this project, with any one of its stores."""
    layers = [layer for layer in layers if _work_together(layer.source, project)]
    project_paths = {layer.source.path for layer in layers if layer.source.kind == PROJECT}
    users = []
    around = []
    for layer in layers:
        if layer.source.kind == PROJECT:
            if name in layer.servers and is_inside(project.path, layer.source.path):
                around.append(layer)
        elif os.path.dirname(layer.source.path) not in project_paths:  # Else it is a project's, added as a store.
            users.append(layer)
    if not around:
        return []
    around.sort(key=lambda layer: len(layer.source.path))
    bases = [layer for layer in users if name in layer.servers]
    if not users and not any(layer.servers[name].keys() & {"command", "url"} for layer in around):
        message = (
            f"It has no command or URL, so {dialect.label} starts only if the user's config has {name} too. "
            f"Add {dialect.label}'s folder as a source to have that checked."
        )
        return [Fault("command", message, Level.RULE)]
    if not bases:
        return _stacked_faults(dialect, name, around)
    faults = []
    for base in bases:
        faults += _stacked_faults(dialect, name, [base, *around])
    return list(dict.fromkeys(faults))


def _stacked_faults(dialect: Dialect, name: str, layers: Sequence[_Layer]) -> list[Fault]:
    fields: Fields = {}
    for layer in layers:
        fields = merged(fields, layer.servers[name])
    faults = dialect.faults(name, fields)
    if len(layers) == 1:
        return faults
    note = f"{dialect.label} merges {name} from {' and '.join(layer.where for layer in layers)}."
    return [fault._replace(message=f"{note} {fault.message}") for fault in faults]


def _work_together(first: Source, second: Source) -> bool:
    return share_a_machine(first, second) and first.sample == second.sample
