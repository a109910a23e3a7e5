"""Comparing a session's stored steps with a new reading, by key, and writing only what differs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from apps.core.bulk import select_range
from apps.ingest.lasting_facts import IS_COPY
from apps.ingest.prepare import PreparedStep
from apps.ingest.raw import spans_of
from apps.ingest.step_rows import StepRow, insert_steps, take_steps
from apps.sessions.content import decode_spans
from apps.sessions.ids import id_range, packed_id
from apps.sessions.models import Session, Step
from apps.stores.records import Resume


class StoredStep(NamedTuple):
    id: int
    key: str
    digest: int
    request_number: int | None
    spans: bytes
    gone: bool
    inherited: bool

    @property
    def file_ids(self) -> set[int]:
        return {span.file_id for span in decode_spans(self.spans)}


def stored_steps(session: Session, after: int = 0) -> list[StoredStep]:
    ids = (packed_id(session.pk, after + 1), id_range(session.pk)[1])
    return list(map(StoredStep._make, select_range(Step, StoredStep._fields, ids)))


def resume_position(session: Session, resumed: Resume | None) -> int:
    """The position of the last step before a resume point, which counts only the steps that are in the store."""
    position = resumed.steps if resumed else 0
    if position:
        for gone_id in session.steps.filter(gone=True).values_list("pk", flat=True):
            position += gone_id <= packed_id(session.pk, position)
    return position


def gone_steps(stored: Sequence[StoredStep], read: Sequence[PreparedStep], lost_files: Set[int]) -> list[StoredStep]:
    """The steps that the store has dropped.

    A step that is missing although all its bytes are still there was only an earlier interpretation of them.
    """
    keys = {step.key for step in read}
    missing = (step for step in stored if step.key not in keys)
    return [step for step in missing if step.gone or not step.file_ids or not step.file_ids.isdisjoint(lost_files)]


def write_steps(
    session: Session,
    stored: Sequence[StoredStep],
    read: Sequence[PreparedStep],
    gone: Sequence[StoredStep],
    *,
    after: int,
    request_numbers: Mapping[str, int],
    file_ids: Mapping[str, int],
) -> None:
    """Replace `stored`, which follow position `after`, with the steps `read` and those that are `gone`."""
    by_key = {step.key: step for step in stored}
    rows: dict[int, StepRow] = {}
    moves: dict[int, tuple[int, bool]] = {}
    staying = set()
    for position, step in enumerate(_in_order(stored, read, gone), after + 1):
        pk, old = packed_id(session.pk, position), by_key.get(step.key)
        is_gone = isinstance(step, StoredStep) or step.gone
        if old and old.digest == step.digest:
            if (old.id, old.gone) == (pk, is_gone):
                staying.add(pk)
            else:
                moves[old.id] = (pk, is_gone)
        elif isinstance(step, PreparedStep) and step.data:
            number, spans = request_numbers.get(step.request or ""), spans_of(step.origins, file_ids)
            data = step.data
            if old and old.inherited and IS_COPY in session.facts:
                data = data._replace(columns=data.columns._replace(inherited=True))
            rows[pk] = StepRow(step.key, step.digest, number, spans, is_gone, data)
    for old_id, row in take_steps([step.id for step in stored if step.id not in staying]):
        if old_id in moves:
            pk, is_gone = moves[old_id]
            rows[pk] = row._replace(gone=is_gone)
    insert_steps(session, rows)


def _in_order(
    stored: Sequence[StoredStep], read: Sequence[PreparedStep], gone: Sequence[StoredStep]
) -> Sequence[StoredStep | PreparedStep]:
    """A gone step stays right after the step that it followed."""
    if not gone:
        return read
    read_keys, gone_keys = {step.key for step in read}, {step.key for step in gone}
    following: dict[str | None, list[StoredStep]] = defaultdict(list)
    previous = None
    for step in stored:
        if step.key in read_keys:
            previous = step.key
        elif step.key in gone_keys:
            following[previous].append(step)
    ordered: list[StoredStep | PreparedStep] = [*following[None]]
    for each in read:
        ordered += [each, *following.get(each.key, ())]
    return ordered
