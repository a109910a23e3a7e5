"""Where an entry applies, and which entries of the same name take its place there."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath

from django.db.models import Q

from apps.accounts.models import User
from apps.configfiles.schema import Scope
from apps.configs.models import Entry, is_windows_path
from apps.sources.models import Source
from apps.stores.registry import PROJECT


def folder_of(entry: Entry) -> str:
    """Return the project that an entry is limited to; empty if it applies everywhere."""
    if entry.source.kind == PROJECT:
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
    if entry.source.kind != PROJECT:
        return source.pk == entry.source_id
    return source.kind in entry.dialect.read_by and share_a_machine(source, entry.source)


def reach(entry: Entry) -> Q:
    """Return the condition on the sessions that could load an entry."""
    source = entry.source
    inside = _working_inside(folder_of(entry))
    if source.kind != PROJECT:
        return inside & Q(source=source.pk)
    neighbours = Source.objects.filter(kind__in=entry.dialect.read_by, machine=source.machine)
    if source.machine:
        neighbours = neighbours.filter(owner=source.owner_id)
    return inside & Q(source__in=neighbours)


def overlap(first: Entry, second: Entry) -> bool:
    """Whether one session could load both."""
    if not first.dialect.shares_a_reader(second.dialect) or not share_a_machine(first.source, second.source):
        return False
    one = folder_of(first)
    other = folder_of(second)
    if one and other and not (is_inside(one, other) and is_inside(other, one)):
        return False
    return first.source_id == second.source_id or PROJECT in (first.source.kind, second.source.kind)


def shadowers(entries: Sequence[Entry], user: User) -> dict[int, list[Entry]]:
    """List for each entry, by id, those that an agent prefers to it."""
    namesakes = defaultdict(list)
    others = Entry.objects.visible_to(user).present().filter(kind__in={entry.kind for entry in entries})
    for other in others.select_related("source").defer("fields_json").order_by("pk"):
        namesakes[other.kind, other.handle].append(other)
    stronger = {}
    for entry in entries:
        stronger[entry.pk] = [other for other in namesakes[entry.kind, entry.handle] if _outranks(other, entry)]
    return stronger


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
    if not folder:
        return Q()
    if not is_windows_path(folder):
        return Q(cwd=folder) | Q(cwd__startswith=f"{folder.rstrip('/')}/")
    inside = Q()
    for separator in ("\\", "/"):
        spelled = PureWindowsPath(folder).as_posix().rstrip("/").replace("/", separator)
        inside |= Q(cwd__iexact=spelled) | Q(cwd__istartswith=spelled + separator)
    return inside


def share_a_machine(first: Source, second: Source) -> bool:
    return first.machine == second.machine and (not first.machine or first.owner_id == second.owner_id)
