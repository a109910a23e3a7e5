"""Storing a unit's problems. They are those of its last reading, so one that is fixed closes by itself."""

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
    """Replace a unit's problems. A resumed reading speaks only for its lines and the paths that it `looked_at`."""
    stale = {(each.path, each.line, each.cause): each for each in Problem.objects.filter(source=source, unit=unit)}
    fresh = []
    for found in _capped(list(dict.fromkeys(problems))):
        if not stale.pop((found.path, found.line, found.cause), None):
            words = {"path": found.path, "line": found.line, "cause": found.cause, "consequence": found.consequence}
            fresh.append(Problem(source=source, unit=unit, due_at=_due_at(source, found), **words))
    fixed = [problem.pk for problem in stale.values() if not resumed or _was_read(problem, resumed, looked_at)]
    if fixed:
        Problem.objects.filter(pk__in=fixed).delete()
    Problem.objects.bulk_create(fresh)


def _was_read(problem: Problem, resumed: records.Resume, looked_at: Set[str]) -> bool:
    if problem.path == resumed.path:
        return problem.line is None or problem.line >= resumed.line
    return problem.path in looked_at


def _capped(problems: list[records.Problem]) -> list[records.Problem]:
    if len(problems) <= MAX_PROBLEMS_PER_UNIT + 1:
        return problems
    first = problems[MAX_PROBLEMS_PER_UNIT]
    cause = f"{len(problems) - MAX_PROBLEMS_PER_UNIT:,} more records from here on are damaged"
    return [*problems[:MAX_PROBLEMS_PER_UNIT], records.Problem(first.path, first.line, cause, first.consequence)]


def _due_at(source: Source, problem: records.Problem) -> datetime | None:
    """Return when to show a problem. A cut last line never shows if harmless, and waits if it was cut just now."""
    if not problem.cut_short:
        return timezone.now()
    if not source.format.cut_line_is_damage:
        return None
    return timezone.now() + WRITE_GRACE if source.synced_at else timezone.now()
