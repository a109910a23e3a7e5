"""Finding the other sessions that hold a session's text, so that purging it can offer them too."""

from django.db.models import OuterRef, QuerySet, Subquery

from apps.accounts.models import User
from apps.ingest.inheritance import relatives_of
from apps.purge.loss import with_subagents
from apps.sessions.ids import NUMBER_BITS
from apps.sessions.models import Session, Step
from apps.stores.records import Kind
from apps.usage.totals import lineage_of

FORKED_FROM = "Forked from"
ASKED = [Kind.PROMPT, Kind.TASK, Kind.COMMAND]  # A saved copy makes prompts of all three.


def copies_of(session: Session, user: User) -> list[Session]:
    """Its forks, its original and its copies in any store, as far as this person may read them. Oldest first."""
    family = {each.pk for each in with_subagents([session])} | set(lineage_of(session.parent_id))
    others = Session.objects.visible_to(user).exclude(pk__in=family)
    ids = relatives_of(session.source, session.pk) | _named_forks(session) | _beginning_alike(session, others)
    copies = list(others.filter(pk__in=ids).select_related("source__owner").order_by("started_at", "pk"))
    # A subagent of a copy goes with that copy.
    possible_parents = ids - family
    return [copy for copy in copies if possible_parents.isdisjoint(lineage_of(copy.parent_id))]


def _named_forks(session: Session) -> set[int]:
    """The sessions that name it as their original, and the one that it names. Some forks share no request."""
    siblings = session.source.sessions
    ids = set(siblings.filter(**{f"facts__{FORKED_FROM}": session.native_id}).values_list("pk", flat=True))
    if original := session.facts.get(FORKED_FROM):
        ids.update(siblings.filter(native_id=original).values_list("pk", flat=True))
    return ids


def _beginning_alike(session: Session, others: QuerySet[Session]) -> set[int]:
    """The sessions with the same first exchange. Nothing else shows where a saved or exported copy came from."""
    prompt = session.steps.filter(kind__in=ASKED).first()
    if not prompt:
        return set()
    steps_per_session = 1 << NUMBER_BITS
    steps = Step.objects.filter(
        id__gte=OuterRef("pk") * steps_per_session, id__lt=(OuterRef("pk") + 1) * steps_per_session
    )
    opening = Subquery(steps.filter(kind__in=ASKED).order_by("id").values("summary")[:1])
    candidates = others.alias(opening=opening).filter(opening=prompt.summary)
    return {other.pk for other in candidates if not _ran_apart(session, other) and _says_the_same(session, other)}


def _ran_apart(session: Session, other: Session) -> bool:
    """Whether they are two runs of one prompt, which each made requests of their own."""
    return bool(session.requests and other.requests) and session.native_id != other.native_id


def _says_the_same(session: Session, other: Session) -> bool:
    """Whether their first prompts are equal, and their first replies too if both have one."""
    if _first_text(session, ASKED) != _first_text(other, ASKED):
        return False
    reply = _first_text(session, [Kind.REPLY])
    other_reply = _first_text(other, [Kind.REPLY])
    return reply is None or other_reply is None or reply == other_reply


def _first_text(session: Session, kinds: list[Kind]) -> str | None:
    step = session.steps.filter(kind__in=kinds, depth=0).first()
    return step.body.content.text.strip() if step else None
