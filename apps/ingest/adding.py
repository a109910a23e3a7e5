"""Adding to a session that arrives in parts, which may be late, repeated or split anywhere.

Each rule here picks the greatest or the least of what has arrived, so the order of arrival cannot matter.
"""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass

from apps.core.times import from_ms
from apps.ingest import titles
from apps.ingest.prepare import Columns, PreparedSession, PreparedStep
from apps.ingest.replacing import TEXT_FIELDS
from apps.ingest.steps import StoredStep, stored_steps, write_steps
from apps.sessions.models import Session
from apps.stores.records import Kind, Status
from apps.usage.ledger import merge_requests, request_numbers

_KIND_ORDER: dict[str, int] = {kind: number for number, kind in enumerate(Kind)}


@dataclass(frozen=True, slots=True)
class Addition:
    """Some of a session's steps and requests, to be merged with the stored ones by key and in time order.

    Of two versions of a step, an answered one wins, and then the one that ends later. Paths in steps are relative to
    the `cwd` of the record that brings them. Checkpoints and anchors have no time, and cannot be added.
    """

    session: PreparedSession
    tail = None

    def describe(self, session: Session) -> None:
        record = self.session.record
        for name in TEXT_FIELDS:
            setattr(session, name, max(getattr(session, name), getattr(record, name)))
        session.unit = session.unit or session.native_id
        session.parent_native_id = max(session.parent_native_id or "", record.parent or "") or None
        session.is_subagent = session.is_subagent or record.subagent or bool(record.parent)
        session.recorded_start = min(filter(None, [session.recorded_start, from_ms(record.started_at)]), default=None)
        session.recorded_end = max(filter(None, [session.recorded_end, from_ms(record.ended_at)]), default=None)
        for label, value in record.facts.items():
            session.facts[label] = max(session.facts.get(label, value), value, key=repr)
        session.facts = dict(sorted(session.facts.items()))

    def write_rows(self, session: Session) -> None:
        record = self.session.record
        if record.title:
            titles.set_title(session, max(session.native_title or "", record.title), borrowed=False)
        named: dict[str, int] = {}
        for step in self.session.steps:
            if step.request and step.data:
                named[step.request] = max(named.get(step.request, 0), step.data.columns.at_ms or 0)
        merge_requests(session, record.requests, named)
        self._merge_steps(session, request_numbers(session, named))

    def _merge_steps(self, session: Session, numbers: Mapping[str, int]) -> None:
        stored = stored_steps(session)
        best = {step.key: _completeness(step, step.digest) for step in stored}
        arrived: dict[str, tuple[tuple[int, int, str], PreparedStep]] = {}
        for step in self.session.steps:
            assert step.data
            completeness = _completeness(step.data.columns, step.digest)
            if step.key not in best or completeness > best[step.key]:
                best[step.key] = completeness
                arrived[step.key] = (_place(step.data.columns, step.key), step)
        staying = [(_place(step, step.key), step.unchanged(step.gone)) for step in stored if step.key not in arrived]
        # From the end, so that stored steps which are not in time order stay where they are.
        merged = heapq.merge(reversed(staying), sorted(arrived.values(), reverse=True), reverse=True)
        steps = [step for _, step in merged]
        write_steps(session, stored, steps[::-1], numbers)


def _completeness(step: Columns | StoredStep, digest: int) -> tuple[bool, int, int]:
    return step.status != Status.UNANSWERED, (step.at_ms or 0) + (step.duration_ms or 0), digest


def _place(step: Columns | StoredStep, key: str) -> tuple[int, int, str]:
    """A step with no time goes first. At one moment, a prompt goes before a reply, and that before a call."""
    return step.at_ms or 0, _KIND_ORDER[step.kind], key
