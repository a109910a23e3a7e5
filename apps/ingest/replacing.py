"""Replacing a session with a new record of it. Only the rows that differ are written."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Q

from apps.checkpoints.ledger import write_checkpoints
from apps.core.times import from_ms
from apps.ingest import titles
from apps.ingest.added_facts import ADDED_FACTS
from apps.ingest.prepare import PreparedSession, PreparedStep
from apps.ingest.steps import StoredStep, spans_of, stored_steps, write_steps
from apps.sessions.models import Session
from apps.sources.models import Visibility
from apps.usage.ledger import request_numbers, write_requests

TEXT_FIELDS = ("path", "launched_by", "agent", "cwd", "branch", "folder", "precedence")  # Of record and row alike.
MAX_TAIL_STEPS = 10_000  # Their keys must fit in one query.


class Tail(NamedTuple):
    """The end of a stored session, from some step on."""

    steps_before: int  # Not counting those that are gone.
    request_keys: Set[str]

    def position_in(self, session: Session) -> int:
        """Return the position of the last step before it."""
        position = self.steps_before
        for step in session.steps.filter(gone=True).only("pk"):
            if step.position <= position:
                position += 1
        return position

    def can_be_replaced_by(self, prepared: PreparedSession, session: Session) -> bool:
        """Whether the result would be that of replacing the whole session."""
        position = self.position_in(session)
        if position > session.step_count or max(len(prepared.steps), len(prepared.checkpoints)) > MAX_TAIL_STEPS:
            return False
        if session.cwd != prepared.record.cwd:  # Edits are stored relative to it.
            return False
        numbers = request_numbers(session, [request.key for request in prepared.record.requests])
        if not numbers.keys() <= self.request_keys:
            return False
        same_key = Q(key__in=[step.key for step in prepared.steps])
        # A gone step that returns may leave behind a request that was kept only for its sake.
        if session.steps.filter(same_key, gone=True).exists():
            return False
        first_shared = session.steps.filter(same_key | Q(request_number__in=numbers.values())).only("pk").first()
        return first_shared is None or first_shared.position > position


@dataclass(frozen=True, slots=True)
class Replacement:
    """A session as it now is, with its steps in the record's order.

    A stored step that the record lacks is deleted, unless it is gone already or among `gone_keys`.
    """

    session: PreparedSession
    unit: str  # The sessions of a unit share their archived files and their problems.
    archived: bool = False
    gone_keys: Set[str] = frozenset()
    tail: Tail | None = None  # Set if the record replaces only the session's end.
    file_ids: Mapping[str, int] = field(default_factory=dict)  # The archived files that origins name, by path.
    offered: str = Visibility.TEAM  # How widely the pushing machine shares it.
    kept_requests: Set[int] = frozenset()  # The numbers of stored requests that stay although the record lacks them.

    def describe(self, session: Session) -> None:
        record = self.session.record
        for name in TEXT_FIELDS:
            setattr(session, name, getattr(record, name))
        session.unit = self.unit
        session.archived = self.archived
        session.offered = self.offered
        session.parent_native_id = record.parent
        session.is_subagent = record.subagent or bool(record.parent)
        session.recorded_start = from_ms(record.started_at)
        session.recorded_end = from_ms(record.ended_at)
        session.active_at = from_ms(self.session.modified_at) or session.active_at
        session.facts = record.facts | {label: session.facts[label] for label in ADDED_FACTS if label in session.facts}

    def write_rows(self, session: Session) -> None:
        prepared = self.session
        if prepared.record.title or not session.title_is_borrowed:
            titles.set_title(session, prepared.record.title, borrowed=False)
        titles.write_anchors(session, prepared.anchors, extend=bool(self.tail))
        self._write_steps_and_requests(session)
        if prepared.checkpoints or session.checkpoint_count:
            spans = [spans_of([checkpoint.origin], self.file_ids) for _, checkpoint in prepared.checkpoints]
            session.checkpoint_count = write_checkpoints(session, prepared.checkpoints, spans, whole=not self.tail)

    def _write_steps_and_requests(self, session: Session) -> None:
        after = 0
        replaced_requests = None
        if self.tail:
            after = self.tail.position_in(session)
            replaced_requests = self.tail.request_keys
        stored = stored_steps(session, after)
        gone = self._gone_steps(stored)
        needed = {step.request_number for steps in gone.values() for step in steps} | set(self.kept_requests)
        numbers = write_requests(session, self.session.record.requests, replacing=replaced_requests, keeping=needed)
        steps: list[PreparedStep] = [step.unchanged(gone=True) for step in gone[None]]
        for step in self.session.steps:
            steps.append(step)
            for follower in gone.get(step.key, ()):
                steps.append(follower.unchanged(gone=True))
        write_steps(session, stored, steps, numbers, after=after, file_ids=self.file_ids)

    def _gone_steps(self, stored: Sequence[StoredStep]) -> dict[str | None, list[StoredStep]]:
        """Return the steps that stay as gone, by the key of the record's step that they follow."""
        keys = {step.key for step in self.session.steps}
        gone = defaultdict(list)
        previous = None
        for step in stored:
            if step.key in keys:
                previous = step.key
            elif step.gone or step.key in self.gone_keys:
                gone[previous].append(step)
        return gone
