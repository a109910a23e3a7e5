"""Where an entry applies, and which entries of the same name take its place there."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PureWindowsPath

from django.db.models import Q

from apps.accounts.models import User
from apps.configfiles.schema import Scope
from apps.configs.models import Entry, is_windows_path
from apps.sources.models import Source


def folder_of(entry: Entry) -> str:
    """The project that it is limited to; empty if it applies everywhere."""
    if entry.source.kind == "project":
        return entry.source.path
    return entry.holder if entry.scope == Scope.LOCAL else ""


def is_inside(path: str, folder: str) -> bool:
    """Whether a path is the folder or lies below it. On Windows, either separator and any case will do."""
    if is_windows_path(folder):
        return PureWindowsPath(path).is_relative_to(folder)
    return path == folder or path.startswith(f"{folder.rstrip('/')}/")


def reaches(entry: Entry, source: Source, cwd: str) -> bool:
    """Whether a session of that source, working in that folder, could load it. The same as `reach`."""
    folder = folder_of(entry)
    if folder and not is_inside(cwd, folder):
        return False
    if entry.source.kind != "project":
        return source.pk == entry.source_id
    return source.kind in entry.dialect.tools and share_a_machine(source, entry.source)


def reach(entry: Entry) -> Q:
    """The condition on sessions that could load it."""
    folder, source = folder_of(entry), entry.source
    inside = _working_inside(folder) if folder else Q()
    if source.kind != "project":
        return inside & Q(source=source.pk)
    neighbours = Source.objects.filter(kind__in=entry.dialect.tools, machine=source.machine)
    return inside & Q(source__in=neighbours.filter(owner=source.owner_id) if source.machine else neighbours)


def overlap(first: Entry, second: Entry) -> bool:
    """Whether one session could load both."""
    if set(first.dialect.tools).isdisjoint(second.dialect.tools) or not share_a_machine(first.source, second.source):
        return False
    folders = [folder for folder in (folder_of(first), folder_of(second)) if folder]
    is_one_folder = len(folders) < 2 or (is_inside(folders[0], folders[1]) and is_inside(folders[1], folders[0]))
    is_personal = "project" not in (first.source.kind, second.source.kind)
    return is_one_folder and (first.source_id == second.source_id or not is_personal)


def shadowers(entries: Iterable[Entry], user: User) -> dict[int, list[Entry]]:
    """For each entry, by id, those that an agent prefers to it."""
    entries = list(entries)
    rivals = defaultdict(list)
    others = Entry.objects.visible_to(user).present().filter(kind__in={entry.kind for entry in entries})
    for other in others.select_related("source").defer("fields_json").order_by("pk"):
        rivals[other.kind, other.handle].append(other)
    return {
        entry.pk: [other for other in rivals[entry.kind, entry.handle] if _outranks(other, entry)] for entry in entries
    }


def _outranks(other: Entry, entry: Entry) -> bool:
    if other.ignored:
        return False
    if other.dialect.replaces:
        return other.source_id == entry.source_id and other.pk != entry.pk
    order = entry.dialect.precedence
    if other.scope not in order or entry.scope not in order or not other.dialect.precedence:
        return False
    if other.scope == entry.scope:
        return other.source_id == entry.source_id and other.position < entry.position and overlap(other, entry)
    return order.index(Scope(other.scope)) < order.index(Scope(entry.scope)) and overlap(other, entry)


def _working_inside(folder: str) -> Q:
    if not is_windows_path(folder):
        return Q(cwd=folder) | Q(cwd__startswith=f"{folder.rstrip('/')}/")
    inside = Q()
    for separator in ("\\", "/"):
        spelled = PureWindowsPath(folder).as_posix().rstrip("/").replace("/", separator)
        inside |= Q(cwd__iexact=spelled) | Q(cwd__istartswith=spelled + separator)
    return inside


def share_a_machine(first: Source, second: Source) -> bool:
    return first.machine == second.machine and (not first.machine or first.owner_id == second.owner_id)
