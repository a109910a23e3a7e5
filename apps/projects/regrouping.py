"""Bringing every session's project up to date with all the other sessions and with the admins' changes.

A session that the team cannot read has no part in the projects of anyone but its owner.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.dispatch import Signal

from apps.core.bulk import in_batches
from apps.core.locks import Busy, lock
from apps.core.long_writes import long_write
from apps.jobs.job import job
from apps.projects.grouping import Columns, Place, Repositories, find_all
from apps.projects.locating import locate, place_of, rewrite_paths
from apps.projects.models import Change
from apps.projects.names import changes_for, naming_of
from apps.projects.strays import moves_of, save_moves, stray_edits
from apps.sessions.models import Session
from apps.sessions.worktrees import NO_BRANCH, Checkout
from apps.sources.models import Source, Visibility

PAUSE = timedelta(seconds=5)  # A run looks at every session, so it serves for all that come in meanwhile.

sessions_regrouped = Signal()
"""Sent when sessions have got another project or root."""


@job("Grouping sessions into projects")
def regroup_sessions() -> None:
    """Regroup without waiting for an import: a source that is being written to is left for another run."""
    try:
        regroup(wait=False)
    except Busy:
        regroup_soon()


def regroup_soon() -> None:
    regroup_sessions.ask(within=PAUSE)


def regroup(*, wait: bool = True) -> None:
    """Write the projects that differ. The caller holds no sync lock. Without `wait`, raises `Busy` at the end."""
    with lock("regroup"):
        stored = set(map(_split, _rows(Session.objects.all()).distinct()))
        wanted = _wanted({place for place, _ in stored})
        outdated = {place.source_id for place, columns in stored if wanted.get(place, columns) != columns}
        _write_each(outdated, lambda source_id: _write(source_id, wanted), wait=wait)
        # Only now, since a session's new root changes which of its edits are strays.
        strays = stray_edits()
        if strays:
            moves = moves_of(strays, _wanted({*wanted, *(stray.place for stray in strays)}))
            _write_each(moves, lambda source_id: save_moves(moves[source_id]), wait=wait)


def locate_earlier_sessions() -> None:
    """Give projects to the sessions that an earlier version stored. Once that is done, this costs one query."""
    waiting = Session.objects.filter(root=None)
    found = list(waiting.values_list("pk", "source"))
    for source in Source.objects.filter(pk__in={source_id for _, source_id in found}):
        for some in in_batches([pk for pk, source_id in found if source_id == source.pk]):
            with lock(f"sync-{source.pk}"), transaction.atomic():
                for session in source.sessions.filter(pk__in=some, root=None):
                    locate(session, Checkout("", "", session.remote), place_of(session))
                    session.save()
                regroup_sessions.ask()
    if found:
        regroup_sessions.drain()


def _write_each(source_ids: Collection[int], write: Callable[[int], None], *, wait: bool) -> None:
    """Write to each source under its sync lock. One that is busy does not hold up the others."""
    busy = None
    for source_id in sorted(source_ids):
        try:
            with lock(f"sync-{source_id}", wait=wait):
                write(source_id)
        except Busy as error:
            busy = error
    if busy:
        raise busy


def _rows(sessions: QuerySet[Session], *more: str) -> QuerySet[Any, Any]:
    on_a_branch = ExpressionWrapper(~Q(branch__in=NO_BRANCH), BooleanField())
    kept_back = ExpressionWrapper(~Q(visibility=Visibility.TEAM), BooleanField())
    located = sessions.exclude(root=None).annotate(on_a_branch=on_a_branch, kept_back=kept_back)
    return located.values_list(*more, *Place._fields, *Columns._fields)


def _split(row: Any) -> tuple[Place, Columns]:
    count = len(Place._fields)
    return Place(*row[:count]), Columns(*row[count:])


def _wanted(places: Collection[Place]) -> dict[Place, Columns]:
    sources = Source.objects.in_bulk()
    machines = {pk: source.machine and (source.machine, source.owner_id) for pk, source in sources.items()}
    shared = []
    hidden = defaultdict(list)
    for place in places:
        source = sources.get(place.source_id)  # It may just have been purged.
        if source and source.visibility == Visibility.TEAM and not place.kept_back:
            shared.append(place)
        elif source:
            hidden[source.owner_id].append(place)
    of_the_team = Repositories(shared)
    found = find_all(shared, machines, of_the_team)
    for own in hidden.values():
        own_machines = {machines[place.source_id] for place in own}
        beside = [place for place in shared if machines[place.source_id] in own_machines]
        found = find_all([*own, *beside], machines, Repositories(own, of_the_team)) | found
    changes = list(Change.objects.all())
    wanted = {}
    for place, each in found.items():
        applying = changes_for(sources[place.source_id], place.kept_back, changes)
        naming = naming_of(each.found_project, each.repository, applying)
        wanted[place] = Columns(*each, naming.names[-1])
    return wanted


def _write(source_id: int, wanted: Mapping[Place, Columns]) -> None:
    """Write a source's sessions. One whose place is new since `wanted` was worked out has asked for another run."""
    ids = defaultdict(list)
    moved = {}
    for pk, *row in _rows(Session.objects.filter(source=source_id), "pk"):
        place, stored = _split(row)
        columns = wanted.get(place, stored)
        if columns.root != stored.root:
            moved[pk] = columns
        elif columns != stored:
            ids[columns].append(pk)
    for columns, all_ids in ids.items():
        for some in in_batches(all_ids):
            Session.objects.filter(pk__in=some).update(**columns._asdict())
    with long_write() as give_way:
        for pk, columns in moved.items():
            _move(pk, columns)
            give_way()
    sessions_regrouped.send(None)


@transaction.atomic
def _move(session_id: int, columns: Columns) -> None:
    """Give a session another root, and its edits the paths from there."""
    Session.objects.filter(pk=session_id).update(**columns._asdict())
    session = Session.objects.get(pk=session_id)
    rewrite_paths(session)
    session.save(update_fields=["files_changed"])
