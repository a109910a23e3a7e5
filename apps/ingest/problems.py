"""A unit's problems are those of its last reading, so one that is fixed closes by itself."""

from collections.abc import Iterable, Set
from datetime import datetime, timedelta

from django.utils import timezone

from apps.sources.models import Problem, Source
from apps.stores import records

WRITE_GRACE = timedelta(minutes=2)
MAX_PROBLEMS_PER_UNIT = 100


def replace_problems(
    source: Source,
    unit: str,
    problems: Iterable[records.Problem],
    resumed: records.Resume | None = None,
    looked_at: Set[str] = frozenset(),
) -> None:
    """Problems that are still there keep their ids. A resumed reading speaks only for the paths it `looked_at`."""
    stored = Problem.objects.filter(source=source, unit=unit)
    stale = {(problem.path, problem.line, problem.cause): problem.pk for problem in stored}
    fresh = [
        Problem(
            source=source,
            unit=unit,
            path=problem.path,
            line=problem.line,
            cause=problem.cause,
            consequence=problem.consequence,
            due_at=_due_at(source, problem),
        )
        for problem in _capped(list(dict.fromkeys(problems)))
        if not stale.pop((problem.path, problem.line, problem.cause), None)
    ]
    fixed = [pk for (path, line, _), pk in stale.items() if not resumed or _was_read(path, line, resumed, looked_at)]
    if fixed:
        Problem.objects.filter(pk__in=fixed).delete()
    Problem.objects.bulk_create(fresh)


def _was_read(path: str, line: int | None, resumed: records.Resume, looked_at: Set[str]) -> bool:
    return (line is None or line >= resumed.line) if path == resumed.path else path in looked_at


def _capped(problems: list[records.Problem]) -> list[records.Problem]:
    if len(problems) <= MAX_PROBLEMS_PER_UNIT + 1:
        return problems
    first = problems[MAX_PROBLEMS_PER_UNIT]
    cause = f"{len(problems) - MAX_PROBLEMS_PER_UNIT:,} more records from here on are damaged"
    return [*problems[:MAX_PROBLEMS_PER_UNIT], records.Problem(first.path, first.line, cause, first.consequence)]


def _due_at(source: Source, problem: records.Problem) -> datetime | None:
    """An unfinished last line waits. Where it can be damage, it waits only if it appeared while we watched."""
    if not problem.cut_short:
        return timezone.now()
    if not source.format.cut_line_is_damage:
        return None
    return timezone.now() + WRITE_GRACE if source.synced_at else timezone.now()
