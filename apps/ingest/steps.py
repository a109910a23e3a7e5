"""Comparing a session's stored steps with the steps that it should have, and writing only what differs."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap

from msgspec import Struct

from apps.core.bulk import select_range
from apps.ingest.added_facts import IS_COPY
from apps.ingest.prepare import PreparedStep
from apps.ingest.step_rows import StepRow, delete_steps, insert_steps
from apps.sessions.content import decode_spans, encode_spans
from apps.sessions.ids import MAX_NUMBER, packed_id
from apps.sessions.models import Session, Step
from apps.stores.records import Origin


class StoredStep(Struct, frozen=True, gc=False):
    """The columns of a step that ingest compares and sums up. Name another one here to have it read."""

    id: int
    key: str
    digest: int
    request_number: int | None
    spans: bytes
    gone: bool
    inherited: bool
    kind: str
    name: str
    summary: str
    command: str
    cause: str
    status: str
    at_ms: int | None
    waiting_ms: int | None
    duration_ms: int | None
    derived: bool
    depth: int
    undone: bool
    housekeeping: bool

    @property
    def work_start_ms(self) -> int | None:
        return self.at_ms and self.at_ms + (self.waiting_ms or 0)

    @property
    def file_ids(self) -> set[int]:
        return {span.file_id for span in decode_spans(self.spans)}

    def unchanged(self, gone: bool) -> PreparedStep:
        """Return what stands for this step among the steps that its session should have."""
        return PreparedStep(self.key, self.digest, request=None, origins=[], data=None, gone=gone)


def stored_steps(session: Session, after: int = 0) -> list[StoredStep]:
    """Read a session's steps that follow a position, in order."""
    ids = (packed_id(session.pk, after + 1), packed_id(session.pk, MAX_NUMBER))
    return list(starmap(StoredStep, select_range(Step, StoredStep.__struct_fields__, ids)))


def write_steps(
    session: Session,
    stored: Sequence[StoredStep],
    steps: Sequence[PreparedStep],
    request_numbers: Mapping[str, int],
    after: int = 0,
    file_ids: Mapping[str, int] = {},
) -> None:
    """Put `steps` in the place of `stored`, which are the session's steps that follow position `after`."""
    if after + len(steps) > MAX_NUMBER:
        raise OverflowError(f"A session can have at most {MAX_NUMBER:,} steps.")
    by_key = {step.key: step for step in stored}
    outdated = {step.id for step in stored}
    moves: dict[int, tuple[int, bool]] = {}
    rows: dict[int, StepRow] = {}
    for pk, step in enumerate(steps, start=packed_id(session.pk, after + 1)):
        old = by_key.get(step.key)
        if old and (old.digest, old.id, old.gone) == (step.digest, pk, step.gone):
            outdated.remove(pk)
        elif old and old.digest == step.digest:
            moves[old.id] = (pk, step.gone)
        elif step.data:
            data = step.data
            if old and old.inherited and IS_COPY in session.facts:
                data = data._replace(columns=data.columns._replace(inherited=True))
            number = request_numbers.get(step.request or "")
            rows[pk] = StepRow(step.key, step.digest, number, spans_of(step.origins, file_ids), step.gone, data)
    moved = delete_steps(sorted(outdated), returning=moves)
    for old_id, (pk, gone) in moves.items():
        rows[pk] = moved[old_id]._replace(gone=gone)
    insert_steps(session, rows)


def spans_of(origins: Iterable[Origin], file_ids: Mapping[str, int]) -> bytes:
    """Encode where records are in the archive, as `RawSpan`s."""
    spans = []
    for origin in origins:
        if origin.path in file_ids:
            spans.append((file_ids[origin.path], origin.line, origin.offset, origin.length, origin.pointer))
    return encode_spans(spans)
