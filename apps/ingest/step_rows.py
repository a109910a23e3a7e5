"""A step's rows in the database and the index, written, read back and removed together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from apps.core.bulk import delete_rows, in_batches, insert_rows
from apps.ingest.prepare import Columns, StepData
from apps.search import index
from apps.search.words import entry_words
from apps.sessions.content import searchable_text
from apps.sessions.models import Body, FileEdit, Image, Session, Step

_COLUMNS = ("id", "revision", "key", "digest", "request_number", "spans", "gone", *Columns._fields)


class StepRow(NamedTuple):
    key: str
    digest: int
    request_number: int | None
    spans: bytes
    gone: bool
    data: StepData


def insert_steps(session: Session, rows: Mapping[int, StepRow]) -> None:
    steps = sorted(rows.items())
    insert_rows(Step, _COLUMNS, ((pk, session.revision, *row[:-1], *row.data.columns) for pk, row in steps))
    bodies = ((pk, row.data.content, row.data.output) for pk, row in steps)
    insert_rows(Body, ("id", "packed_content", "packed_output"), bodies)
    images = ((pk, number, *image) for pk, row in steps for number, image in enumerate(row.data.images))
    insert_rows(Image, ("step_id", "number", "media_type", "data"), images)
    edits = ((pk, session.pk, *edit) for pk, row in steps for edit in row.data.edits)
    insert_rows(FileEdit, ("step_id", "session_id", "path", "added", "removed"), edits)
    index.add((pk, row.data.words) for pk, row in steps)


def take_steps(ids: Sequence[int]) -> Iterator[tuple[int, StepRow]]:
    """Remove steps, yielding each as it was, so that the caller can put some back elsewhere."""
    for rows in map(_load, in_batches(ids)):
        index.remove((pk, row.data.words) for pk, row in rows.items())
        for model, column in ((Image, "step_id"), (FileEdit, "step_id"), (Body, "id"), (Step, "id")):
            delete_rows(model, rows, column)
        yield from rows.items()


def _load(ids: Sequence[int]) -> dict[int, StepRow]:
    images, edits = defaultdict(list), defaultdict(list)
    for image in Image.objects.filter(step__in=ids).order_by("number"):
        images[image.step_id].append((image.media_type, bytes(image.data)))
    for edit in FileEdit.objects.filter(step__in=ids).order_by("pk"):
        edits[edit.step_id].append((edit.path, edit.added, edit.removed))
    rows = {}
    for step in Step.objects.filter(pk__in=ids).select_related("body").order_by("pk"):
        body, columns = step.body, Columns(*(getattr(step, name) for name in Columns._fields))
        output = None if body.packed_output is None else bytes(body.packed_output)
        words = entry_words(searchable_text(body.content, body.output))
        data = StepData(columns, bytes(body.packed_content), output, words, images[step.pk], edits[step.pk])
        rows[step.pk] = StepRow(step.key, step.digest, step.request_number, bytes(step.spans), step.gone, data)
    return rows
