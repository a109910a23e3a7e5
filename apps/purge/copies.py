"""Finding the other sessions that hold a session's text, so that purging it can offer them too."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.core.bulk import in_batches
from apps.ingest.added_facts import IS_COPY
from apps.ingest.inheritance import relatives_of
from apps.purge.loss import with_subagents
from apps.sessions.ids import id_range, session_id_of
from apps.sessions.models import Session, SessionQuerySet, Step
from apps.stores.records import FORKED_FROM, PROMPT_KINDS, Kind
from apps.usage.models import Request
from apps.usage.totals import lineage_of

SAME_MOMENT_MS = 1000  # Some stores keep whole seconds.
TELLING_CHARACTERS = 200  # A model does not give two people the same replies at this length.
RANGES_PER_QUERY = 200


class _Doubt(NamedTuple):
    """Two sessions with an equal prompt, whose times do not tell whether one is a copy."""

    own_id: int
    other_id: int
    may_be_short: bool  # Something else hints at a copy.


def copies_of(session: Session, user: User) -> list[Session]:
    """List its forks, its original and its copies in any store, as far as this person may read them. Oldest first."""
    family = {each.pk: each for each in with_subagents([session])}
    others = Session.objects.visible_to(user).exclude(pk__in=[*family, *lineage_of(session.parent_id)])
    kin = session.source.sessions.in_bulk(relatives_of(session.source, session.pk) | _named_forks(session))
    ids = set(kin) | _twins(session, others)
    ids |= _with_the_same_prompts(family, others.exclude(pk__in=ids), {each.native_id for each in kin.values()})
    copies = list(others.filter(pk__in=ids).select_related("source__owner").order_by("started_at", "pk"))
    # A subagent of a copy goes with that copy.
    copy_ids = {copy.pk for copy in copies}
    return [copy for copy in copies if copy_ids.isdisjoint(lineage_of(copy.parent_id))]


def _named_forks(session: Session) -> set[int]:
    """Find the sessions that are linked to it by naming their originals. Some forks share no request."""
    siblings = session.source.sessions
    links = defaultdict(set)
    for native_id, facts in siblings.filter(facts__has_key=FORKED_FROM).values_list("native_id", "facts"):
        links[native_id].add(str(facts[FORKED_FROM]))
        links[str(facts[FORKED_FROM])].add(native_id)
    linked = [session.native_id]
    for native_id in linked:
        linked += links[native_id].difference(linked)
    return set(siblings.filter(native_id__in=linked[1:]).values_list("pk", flat=True))


def _twins(session: Session, others: SessionQuerySet) -> set[int]:
    """Find the same session in copies of its store. It may have no prompt to be known by."""
    same_start = Q(native_id=session.native_id, started_at=session.started_at, started_at__isnull=False)
    return set((others.filter(same_start) | others.copies_of(session)).values_list("pk", flat=True))


def _with_the_same_prompts(family: dict[int, Session], others: SessionQuerySet, forks_ids: set[str]) -> set[int]:
    """Find the sessions with one of the family's prompts, unless it was typed a second time for them."""
    gaps = _gaps_between_equal_prompts(family)
    candidates = others.in_bulk({other_id for _, other_id in gaps})
    sharing = _sharing_a_request(family)
    exported_ids = forks_ids | {each.native_id for each in family.values()}  # An export keeps the id, not the requests.
    copies = set()
    doubtful = []
    for (own_id, other_id), gap_ms in gaps.items():
        own = family[own_id]
        other = candidates.get(other_id)
        if not other:
            continue
        is_namesake = other.native_id in exported_ids
        was_saved = IS_COPY in own.facts or IS_COPY in other.facts
        if own.requests and other.requests and not is_namesake and other_id not in sharing:
            continue  # Two runs, which each asked the model.
        if other_id in sharing or (gap_ms is not None and gap_ms < SAME_MOMENT_MS):
            copies.add(other_id)
        elif gap_ms is None or was_saved:  # A copy that is saved from a store without times gets new ones.
            doubtful.append(_Doubt(own_id, other_id, may_be_short=gap_ms is None and (was_saved or is_namesake)))
    return copies | _told_by_their_text(doubtful)


def _gaps_between_equal_prompts(session_ids: Collection[int]) -> dict[tuple[int, int], int | None]:
    """Pair each of these sessions with every session that has one of its prompts, by their ids.

    A pair's value is the least time between two such prompts, or None if they have no times.
    """
    prompts = Step.objects.filter(kind__in=PROMPT_KINDS).only("summary", "at_ms")
    ours = defaultdict(list)
    for prompt in _of_sessions(prompts, session_ids):
        ours[prompt.summary].append(prompt)
    gaps: dict[tuple[int, int], list[int]] = {}
    for summaries in in_batches(list(ours)):
        for theirs in prompts.filter(summary__in=summaries):
            for own in ours[theirs.summary]:
                known = gaps.setdefault((own.session_id, theirs.session_id), [])
                if own.at_ms and theirs.at_ms:
                    known.append(abs(own.at_ms - theirs.at_ms))
    return {pair: min(known, default=None) for pair, known in gaps.items()}


def _sharing_a_request(session_ids: Collection[int]) -> set[int]:
    keys = list(_of_sessions(Request.objects.values_list("key", flat=True), session_ids))
    holders: set[int] = set()
    for some in in_batches(keys):
        holders.update(map(session_id_of, Request.objects.filter(key__in=some).values_list("pk", flat=True)))
    return holders


def _told_by_their_text(doubts: list[_Doubt]) -> set[int]:
    """Keep the sessions that share long replies with ours, or that may be short and say just what ours says."""
    steps = Step.objects.filter(kind__in=[*PROMPT_KINDS, Kind.REPLY]).select_related("body")
    prompts = defaultdict(set)
    replies = defaultdict(set)
    for step in _of_sessions(steps, {doubt.own_id for doubt in doubts} | {doubt.other_id for doubt in doubts}):
        if step.kind == Kind.REPLY:
            replies[step.session_id].add(step.body.content.text.strip())
        else:
            prompts[step.session_id].add(step.summary)
    copies = set()
    for own_id, other_id, may_be_short in doubts:
        ours = prompts[own_id] | replies[own_id]
        theirs = prompts[other_id] | replies[other_id]
        is_telling = sum(map(len, replies[own_id] & replies[other_id])) >= TELLING_CHARACTERS
        if is_telling or (may_be_short and (ours <= theirs or theirs <= ours)):
            copies.add(other_id)
    return copies


def _of_sessions(rows: QuerySet[Any, Any], session_ids: Collection[int]) -> Iterator[Any]:
    """List the steps or requests that belong to these sessions."""
    ranges = [Q(id__range=id_range(session_id)) for session_id in session_ids]
    for start in range(0, len(ranges), RANGES_PER_QUERY):
        yield from rows.filter(Q(*ranges[start : start + RANGES_PER_QUERY], _connector=Q.OR))
