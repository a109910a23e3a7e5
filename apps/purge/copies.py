"""Finding the other sessions that hold a session's text, so that purging it can offer them too."""

from collections import defaultdict

from apps.accounts.models import User
from apps.core.bulk import in_batches
from apps.ingest.added_facts import IS_COPY
from apps.ingest.inheritance import relatives_of, share_a_request
from apps.purge.loss import with_subagents
from apps.sessions.models import PROMPT_KINDS, Session, SessionQuerySet, Step
from apps.stores.records import Kind
from apps.usage.totals import lineage_of

FORKED_FROM = "Forked from"
SAME_MOMENT_MS = 1000  # Some stores keep whole seconds.
TELLING_CHARACTERS = 200  # A model does not give two people the same replies at this length.


def copies_of(session: Session, user: User) -> list[Session]:
    """List its forks, its original and its copies in any store, as far as this person may read them. Oldest first."""
    family = {each.pk: each for each in with_subagents([session])}
    others = Session.objects.visible_to(user).exclude(pk__in=[*family, *lineage_of(session.parent_id)])
    kin = session.source.sessions.in_bulk(relatives_of(session.source, session.pk) | _named_forks(session))
    ids = set(kin) | _twins(session, others)
    known_ids = {each.native_id for each in (family | kin).values()}
    gaps = _gaps_between_equal_prompts(list(family.values()))
    candidates = others.in_bulk({other_id for _, other_id in gaps} - ids)
    for (own_id, other_id), gap_ms in gaps.items():
        if other_id in candidates and _is_copy(family[own_id], candidates[other_id], gap_ms, known_ids):
            ids.add(other_id)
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
    twins = others.filter(native_id=session.native_id, started_at=session.started_at).exclude(started_at=None)
    return set(twins.values_list("pk", flat=True))


def _gaps_between_equal_prompts(sessions: list[Session]) -> dict[tuple[int, int], int | None]:
    """Pair each of these sessions with every session that has one of its prompts, by their ids.

    A pair's value is the least time between two such prompts, or None if they have no times.
    """
    prompts = Step.objects.filter(kind__in=PROMPT_KINDS).only("summary", "at_ms")
    ours = defaultdict(list)
    for session in sessions:
        for prompt in prompts & session.steps:
            ours[prompt.summary].append(prompt)
    gaps: dict[tuple[int, int], list[int]] = {}
    for summaries in in_batches(list(ours)):
        for theirs in prompts.filter(summary__in=summaries):
            for own in ours[theirs.summary]:
                known = gaps.setdefault((own.session_id, theirs.session_id), [])
                if own.at_ms and theirs.at_ms:
                    known.append(abs(own.at_ms - theirs.at_ms))
    return {pair: min(known, default=None) for pair, known in gaps.items()}


def _is_copy(session: Session, other: Session, gap_ms: int | None, known_ids: set[str]) -> bool:
    """Whether a prompt that both have was typed once. `known_ids` are those that an export would have."""
    is_namesake = other.native_id in known_ids
    if session.requests and other.requests and not is_namesake:
        return share_a_request(session.pk, other.pk)  # Else they are two runs, which each asked the model.
    if gap_ms is not None and gap_ms < SAME_MOMENT_MS:
        return True
    was_saved = IS_COPY in session.facts or IS_COPY in other.facts
    if gap_ms is not None and not was_saved:  # A copy that is saved from a store without times gets new ones.
        return False
    ours = _said(session)
    theirs = _said(other)
    if sum(len(text) for is_reply, text in ours & theirs if is_reply) >= TELLING_CHARACTERS:
        return True
    return gap_ms is None and (was_saved or is_namesake) and (ours <= theirs or theirs <= ours)


def _said(session: Session) -> set[tuple[bool, str]]:
    """Collect the replies and the starts of the prompts, each with whether it is a reply."""
    said = set()
    for step in session.steps.filter(kind__in=[*PROMPT_KINDS, Kind.REPLY]).select_related("body"):
        if step.kind == Kind.REPLY:
            said.add((True, step.body.content.text.strip()))
        else:
            said.add((False, step.summary))
    return said
