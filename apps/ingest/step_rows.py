"""Inserting and deleting a step's rows in the database together with its entry in the search index."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from apps.core.bulk import delete_rows, in_batches, insert_rows
from apps.ingest.prepare import Columns, StepData
from apps.projects.regrouping import regroup_soon
from apps.search import index
from apps.search.words import entry_words
from apps.sessions.content import searchable_text
from apps.sessions.models import Body, FileEdit, Image, Session, Step


class StepRow(NamedTuple):
    key: str
    digest: int
    request_number: int | None
    spans: bytes
    gone: bool
    data: StepData


def insert_steps(session: Session, rows: Mapping[int, StepRow]) -> None:
    """Insert steps under the given ids."""
    steps = []
    bodies = []
    images = []
    edits = []
    for pk, (key, digest, request_number, spans, gone, data) in sorted(rows.items()):
        steps.append((pk, session.revision, key, digest, request_number, spans, gone, *data.columns))
        bodies.append((pk, data.content, data.output))
        for number, image in enumerate(data.images):
            images.append((pk, number, *image))
        for given, added, removed in data.edits:
            path = session.relative_path(given)
            edits.append((pk, session.pk, path, added, removed, session.stray_path(path)))
    insert_rows(Step, ("id", "revision", "key", "digest", "request_number", "spans", "gone", *Columns._fields), steps)
    insert_rows(Body, ("id", "packed_content", "packed_output"), bodies)
    insert_rows(Image, ("step_id", "number", "media_type", "data"), images)
    insert_rows(FileEdit, ("step_id", "session_id", "path", "added", "removed", "stray_path"), edits)
    if any(stray_path for *_, stray_path in edits):
        regroup_soon()
    index.add((pk, row.data.words) for pk, row in rows.items())


def delete_steps(ids: Sequence[int], returning: Container[int] = ()) -> dict[int, StepRow]:
    """Delete steps, and return the rows of those in `returning`, which the caller means to insert again."""
    returned: dict[int, StepRow] = {}
    for some in in_batches(ids):
        rows = _load(some)
        index.remove((pk, row.data.words) for pk, row in rows.items())
        for model, column in ((Image, "step_id"), (FileEdit, "step_id"), (Body, "id"), (Step, "id")):
            delete_rows(model, rows, column)
        returned |= {pk: row for pk, row in rows.items() if pk in returning}
    return returned


def _load(ids: Sequence[int]) -> dict[int, StepRow]:
    images = defaultdict(list)
    for image in Image.objects.filter(step__in=ids).order_by("number"):
        images[image.step_id].append((image.media_type, bytes(image.data)))
    edits = defaultdict(list)
    for edit in FileEdit.objects.filter(step__in=ids).order_by("pk"):
        edits[edit.step_id].append((edit.path, edit.added, edit.removed))
    rows = {}
    for step in Step.objects.filter(pk__in=ids).select_related("body").order_by("pk"):
        body = step.body
        columns = Columns._make(getattr(step, name) for name in Columns._fields)
        output = None if body.packed_output is None else bytes(body.packed_output)
        words = entry_words(searchable_text(body.content, body.output))
        data = StepData(columns, bytes(body.packed_content), output, words, images[step.pk], edits[step.pk])
        rows[step.pk] = StepRow(step.key, step.digest, step.request_number, bytes(step.spans), step.gone, data)
    return rows
