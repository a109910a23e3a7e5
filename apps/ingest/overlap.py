"""Comparing two copies of a session, and counting what they have in common in only one of them."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q

from apps.core.bulk import in_batches
from apps.ingest.added_facts import IS_COPY
from apps.ingest.identities import is_random
from apps.ingest.steps import StoredStep, stored_steps
from apps.sessions.models import Body, Session, Step
from apps.stores.records import Kind
from apps.usage.ledger import RequestFacts, request_facts
from apps.usage.models import Request

_SPOKEN = (Kind.PROMPT, Kind.TASK, Kind.REPLY)  # Two versions of a reader agree on these.


@dataclass(eq=False)
class Copy:
    """A session with its rows, which are read when first needed."""

    session: Session

    @cached_property
    def steps(self) -> list[StoredStep]:
        return stored_steps(self.session)

    @cached_property
    def requests(self) -> list[RequestFacts]:
        return request_facts(self.session)

    @property
    def size(self) -> tuple[int, int, int]:
        """How far the session has got in this copy."""
        spoken = sum(step.kind in _SPOKEN for step in self.steps)
        last_at = max((step.at_ms or 0 for step in self.steps), default=0)
        answered = sum(step.duration_ms is not None for step in self.steps)
        return spoken, last_at, len(self.requests) + answered

    def shared_with(self, other: "Copy") -> dict[StoredStep, StoredStep]:
        """Pair each step that the other copy has too with the other's."""
        by_key = self.session.has_text and other.session.has_text
        theirs = {_mark(step, position, by_key): step for position, step in enumerate(other.steps)}
        marks = {step: _mark(step, position, by_key) for position, step in enumerate(self.steps)}
        return {step: theirs[mark] for step, mark in marks.items() if mark in theirs}

    def is_same_session(self, other: "Copy") -> bool:
        """Whether two sessions with one identity also begin alike."""
        shared = self.shared_with(other)
        if not self.steps or not other.steps:
            heads = {(copy.session.native_title, copy.session.recorded_start) for copy in (self, other)}
            return len(heads) == 1 or is_random(self.session.native_id)
        if not shared:
            return False
        first = next((step for step in shared if step.kind in _SPOKEN), None)
        return not first or self._says_the_same(other, first, shared[first])

    def is_contained_in(self, other: "Copy") -> bool:
        """Whether the other copy has all that this one has."""
        if self.session.has_text and not other.session.has_text:
            return False
        shared = self.shared_with(other)
        spoken = [step for step in self.steps if step.kind in _SPOKEN]
        if self.size > other.size or not all(step in shared for step in spoken):
            return False
        return not spoken or self._says_the_same(other, spoken[-1], shared[spoken[-1]])

    def has_the_figures_of(self, other: "Copy") -> bool:
        """Whether one copy's steps and tokens begin with all of the other's. Totals have no more to be known by."""
        if not self.session.started_at and not (self.requests and other.requests):
            return False  # The kinds of their steps alone tell nothing.
        steps = zip(self.steps, other.steps, strict=False)
        requests = zip(self.requests, other.requests, strict=False)
        same_steps = all((ours.kind, ours.at_ms) == (theirs.kind, theirs.at_ms) for ours, theirs in steps)
        return same_steps and all(_figures(ours) == _figures(theirs) for ours, theirs in requests)

    def _says_the_same(self, other: "Copy", ours: StoredStep, theirs: StoredStep) -> bool:
        """Compare two steps' text, where their keys may be equal by chance or by someone's design."""
        same_owner = self.session.source.owner_id == other.session.source.owner_id
        if (
            not self.session.has_text
            or not other.session.has_text
            or (same_owner and is_random(self.session.native_id))
        ):
            return True
        bodies = Body.objects.filter(pk__in=[ours.id, theirs.id]).defer("packed_output")
        return len({body.content.text for body in bodies}) == 1


def leave_shared_rows(session: Session) -> None:
    """Mark as inherited what a copy that went its own way shares with the others. It then counts as a fork does."""
    copy = Copy(session)
    earlier = Q(copy_of=session.copy_of_id, is_duplicate=False, pk__lt=session.pk)
    shared: set[StoredStep] = set()
    theirs: set[Hashable] = set()
    for other in map(Copy, Session.objects.filter(Q(pk=session.copy_of_id) | earlier)):
        shared.update(copy.shared_with(other))
        theirs.update(_figures(request) for request in other.requests if request.at_ms)
    numbers = {step.request_number for step in shared}
    with_a_step = {step.request_number for step in copy.steps}
    numbers.update(each.number for each in copy.requests if each.number not in with_a_step and _figures(each) in theirs)
    requests = [each for each in copy.requests if each.number in numbers]
    for some in in_batches([step.id for step in shared if not step.inherited]):
        Step.objects.filter(pk__in=some).update(inherited=True)
    for some in in_batches([request.id for request in requests if not request.inherited]):
        Request.objects.filter(pk__in=some).update(inherited=True)
    session.shares_history = True  # So the next claim of its rows starts over, when the other copies may have gone.
    Session.objects.filter(pk=session.pk).update(shares_history=True)


def take_back_rows(session: Session) -> None:
    """Undo `leave_shared_rows` for the steps with no time. A claim does so for all other rows."""
    if IS_COPY not in session.facts:
        session.steps.filter(at_ms=None, inherited=True).update(inherited=False)


def _mark(step: StoredStep, position: int, by_key: bool) -> Hashable:
    if by_key:
        return step.key, step.at_ms
    return step.kind, step.at_ms or position


def _figures(request: RequestFacts) -> Hashable:
    return request.at_ms, request.model, request.input_tokens, request.cache_read_tokens, request.output_tokens
