"""Keeping apart subagents that have the same id and different parents.

Where subagents' ids are short, a large store holds some twice. The one that was here first keeps the id. Each of its
namesakes gets a unit of its own, and so a native id, of the form `ID/PARENT`.
"""

from collections.abc import Iterable, Mapping

from apps.lib.text import bounded
from apps.sources.models import Source
from apps.stores.format import Unit

SEPARATOR = "/"  # No file's name holds it.

Stamps = dict[str, dict[str, str]]  # By unit and path.


def may_hold_namesakes(source: Source, paths: Iterable[str]) -> bool:
    """Whether these files of one unit may belong to several subagents. Those of one lie in one folder."""
    folders = set()
    for path in paths:
        if source.format.may_have_namesakes(path):
            folders.add(path.rpartition("/")[0])
    return len(folders) > 1


def separate(source: Source, now: Stamps, before: Stamps) -> None:
    """Move the files of namesakes, in `now`, from the unit that their names give to their own."""
    separated = {unit.partition(SEPARATOR)[0] for unit in before if SEPARATOR in unit}
    for unit, stamps in list(now.items()):
        if unit not in separated and not may_hold_namesakes(source, stamps):
            continue
        parents = _parents_of(source, stamps, before.get(unit, {}))
        if not parents:
            continue
        holder = _holder_of(source, unit, parents.values(), before)
        for path, parent in parents.items():
            if parent != holder:
                now.setdefault(_unit_of_namesake(unit, parent), {})[path] = stamps.pop(path)


def _parents_of(source: Source, stamps: Mapping[str, str], earlier: Mapping[str, str]) -> dict[str, str]:
    """Return the parent that each file on disk names, starting with the files that the unit had already."""
    parents = {}
    for path in sorted(stamps, key=lambda path: (path not in earlier, path)):
        if not stamps[path] or not source.format.may_have_namesakes(path):
            continue
        parent = source.format.parent_in(source.root, path)
        if parent:
            parents[path] = parent
    return parents


def _holder_of(source: Source, unit: str, parents: Iterable[str], before: Stamps) -> str | None:
    """Return the parent whose subagent has the plain id."""
    stored = source.sessions.filter(unit=unit, parent_native_id__isnull=False).first()
    if stored:
        return stored.parent_native_id
    for parent in parents:
        if _unit_of_namesake(unit, parent) not in before:
            return parent
    return None


def _unit_of_namesake(unit: str, parent: str) -> str:
    return bounded(f"{unit}{SEPARATOR}{parent}")


def files_passed_on(source: Source, unit: Unit) -> set[str]:
    """Return the files that have left this unit for a namesake's. Their steps were never this session's."""
    left = unit.changed.difference(unit.present, unit.vanished)
    return set(filter(source.format.may_have_namesakes, left))


def hand_over_comments(source: Source, unit: Unit) -> None:
    """Let comments follow their steps out of a session that held two subagents. Either may be read first."""
    plain, separator, _ = unit.key.partition(SEPARATOR)
    is_namesake = separator and any(map(source.format.may_have_namesakes, unit.present))
    if not is_namesake and not files_passed_on(source, unit):
        return
    for holder in source.sessions.filter(unit=plain):
        detached = holder.threads.exclude(step_key__in=holder.steps.values("key"))
        for namesake in source.sessions.filter(unit__startswith=plain + SEPARATOR):
            detached.filter(step_key__in=namesake.steps.values("key")).update(session=namesake)
