"""A session together with its subagents: their edits, and the order of their steps."""

from collections.abc import Callable, Sequence

from django.db.models import QuerySet

from apps.lib.paths import is_absolute
from apps.sessions.ids import session_id_of
from apps.sessions.models import FileEdit, Session, Step
from apps.sessions.subagents import subagents_below

Order = Callable[[int, int | None], tuple[int, int]]  # From a step's id and time.


def family_of(session: Session, among: QuerySet[Session] | None = None) -> list[Session]:
    """List a session and then its subagents at any depth, or those of them that are `among` some sessions."""
    if not session.subagent_count:
        return [session]
    subagents = subagents_below(session)
    if among is not None:
        subagents = subagents.filter(pk__in=among)
    return [session, *subagents.order_by("pk")]


def edits_of(family: Sequence[Session]) -> QuerySet[FileEdit]:
    return FileEdit.objects.made().filter(session__in=family)


def in_a_project(path: str, other_project: str | None, session: Session) -> bool:
    """Whether an edited file is part of the work, unlike a plan in the agent's own folder or a scratch file."""
    return not is_absolute(path) or other_project is not None or not session.cwd


def corrections_of(session: Session) -> QuerySet[Step]:
    """A person talks to the session itself, so its subagents have none."""
    return session.steps.own().filter(correction=True)


def order_in(family: Sequence[Session]) -> Order:
    """Return a sort key for a family's steps. Without times, a subagent's steps stand at the call that launched it."""
    session = family[0]
    if len(family) == 1:
        return lambda step_id, at_ms: (0, step_id)
    if all(each.started_at for each in family):
        return lambda step_id, at_ms: (at_ms or 0, step_id)
    calls = dict(session.steps.filter(key__in={each.launched_by for each in family}).values_list("key", "pk"))
    launches = {each.pk: calls.get(launched_directly(each, family).launched_by, 0) for each in family[1:]}
    return lambda step_id, at_ms: (launches.get(session_id_of(step_id), step_id), step_id)


def launched_directly(subagent: Session, family: Sequence[Session]) -> Session:
    """Return the subagent that the family's head launched, of which this one is a part."""
    by_id = {each.pk: each for each in family[1:]}
    while subagent.parent_id in by_id:
        subagent = by_id[subagent.parent_id]
    return subagent
