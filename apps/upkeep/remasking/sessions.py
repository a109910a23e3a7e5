"""Masking one stored session again, with what reviewers wrote about it. Ids, keys and positions stay."""

from collections.abc import Callable
from typing import Any

import msgspec
from django.apps import apps
from django.db.models import QuerySet
from msgspec.structs import asdict, replace

from apps.checkpoints.masking import masked_state
from apps.checkpoints.models import Checkpoint
from apps.core.bulk import in_batches
from apps.ingest import titles
from apps.ingest.prepare import step_data
from apps.ingest.run import refresh
from apps.ingest.step_rows import StepRow, delete_steps, insert_steps
from apps.lib import secrets
from apps.lib.hashing import quick_digest
from apps.lib.packing import pack, unpack
from apps.lib.text import safe_text, safe_value
from apps.sessions.content import Content, decode_spans, masked_step, searchable_text
from apps.sessions.models import PROJECT_COLUMNS, Body, Session, Step
from apps.stores import records
from apps.upkeep.remasking.known_secrets import MASK_WITH_REST, KnownSecrets
from apps.usage.ledger import rewrite_stop_reasons

STEP_COLUMNS = ("name", "summary", "command", "cause")
SESSION_COLUMNS = ("agent", "cwd", "branch", "folder", "facts", *PROJECT_COLUMNS)
CHECKPOINT_COLUMNS = (
    *("checkpoint_id", "parent_checkpoint_id", "run_id", "namespace", "source", "next_nodes", "completed_tasks"),
    *("interrupts", "pending_writes", "metadata"),
)
BODIES_PER_QUERY = 50


def remask_session(session: Session) -> None:
    """Mask a session again. The caller holds the source's sync lock, in a transaction."""
    known = KnownSecrets()
    session.revision += 1  # Saved only if something changes. Open pages and pushes go by it.
    changes = [
        _remask_steps(session, known),
        _remask_checkpoints(session, known),
        rewrite_stop_reasons(session, safe_text),
        _remask_description(session, known),
    ]
    if any(changes):
        refresh(session.source, [session])
        _blank_findings(session)
    _remask_reviews(session, known)


def remask_column(rows: QuerySet[Any], column: str, mask: Callable[[Any], Any]) -> None:
    """Mask one column of some rows, writing only those that change."""
    for ids in in_batches(list(rows.values_list("pk", flat=True))):
        for pk, value in rows.filter(pk__in=ids).values_list("pk", column):
            hidden = mask(value)
            if hidden != value:
                rows.filter(pk=pk).update(**{column: hidden})


def _remask_steps(session: Session, known: KnownSecrets) -> bool:
    changed = False
    for ids in in_batches(list(session.steps.values_list("pk", flat=True))):
        masked = {}
        for step in Step.objects.filter(pk__in=ids).select_related("body").iterator(BODIES_PER_QUERY):
            record = _masked_step(step, known)
            if record:
                masked[step.pk] = record
        if masked:
            rows = delete_steps(list(masked), returning=masked)
            insert_steps(session, {pk: _with_text_of(masked[pk], row, session) for pk, row in rows.items()})
            changed = True
    return changed


def _masked_step(step: Step, known: KnownSecrets) -> records.Step | None:
    """Return a step's text masked again, or None if it holds nothing more to mask."""
    body: Body = step.body
    text = _all_text(body.content, body.output)
    if MASK_WITH_REST.search(text):
        known.learn_from_archive(step.raw_spans)
    mended = replace(
        body.content,
        text=known.mended(body.content.text),
        arguments=known.mended(body.content.arguments),
        edits=[records.Edit(edit.path, known.mended(edit.diff)) for edit in body.content.edits],
        facts=known.mended(body.content.facts),
    )
    content, output = masked_step(step.name, mended, known.mended(body.output))
    name = safe_text(step.name)
    if (content, output, name) == (body.content, body.output, step.name):
        return None
    known.learn(text, _all_text(content, output))
    fields = asdict(content)
    fields["images"] = [records.Image("", b"")] * content.images  # The content has only their number.
    return records.Step(step.key, records.Kind(step.kind), name=name, output=output, **fields)


def _all_text(content: Content, output: str | None) -> str:
    return "\n".join([searchable_text(content, output), *(edit.diff for edit in content.edits)])


def _with_text_of(step: records.Step, row: StepRow, session: Session) -> StepRow:
    """Give a row a step's text. Its new digest has the rollups worked out afresh, and the step pushed again."""
    step.status = records.Status(row.data.columns.status) if row.data.columns.status else None
    prepared = step_data(session.source.kind, step, session.cwd)
    columns = row.data.columns._replace(**{name: getattr(prepared.columns, name) for name in STEP_COLUMNS})
    data = prepared._replace(columns=columns, images=row.data.images)
    return row._replace(digest=_next_digest(row.digest), data=data)


def _next_digest(digest: int) -> int:
    return quick_digest((digest, secrets.VERSION))


def _remask_checkpoints(session: Session, known: KnownSecrets) -> bool:
    if not session.checkpoint_count:
        return False
    changed = False
    messages: dict[bytes, msgspec.Raw] = {}
    for pk in list(session.checkpoints.values_list("pk", flat=True)):
        checkpoint = Checkpoint.objects.get(pk=pk)
        state = unpack(checkpoint.packed_state)
        masked = masked_state(_mended_state(state, checkpoint, known), messages)
        changes = _changed_columns(checkpoint, CHECKPOINT_COLUMNS, known)
        if masked != state:
            changes["packed_state"] = pack(masked)
        if changes:
            Checkpoint.objects.filter(pk=pk).update(digest=_next_digest(checkpoint.digest), **changes)
            changed = True
    return changed


def _mended_state(state: bytes, checkpoint: Checkpoint, known: KnownSecrets) -> bytes:
    if not MASK_WITH_REST.search(state.decode()):
        return state
    known.learn_from_archive(decode_spans(checkpoint.spans))
    return msgspec.json.encode(known.mended(checkpoint.state))


def _changed_columns(row: Session | Checkpoint, columns: tuple[str, ...], known: KnownSecrets) -> dict[str, Any]:
    masked = {column: safe_value(known.mended(getattr(row, column))) for column in columns}
    return {column: value for column, value in masked.items() if value != getattr(row, column)}


def _remask_description(session: Session, known: KnownSecrets) -> bool:
    """Mask the session's own columns. The caller saves it."""
    changes = _changed_columns(session, SESSION_COLUMNS, known)
    for column, value in changes.items():
        setattr(session, column, value)
    before = session.indexed_title
    title = session.native_title and known.masked(session.native_title)
    titles.set_title(session, title, borrowed=session.title_is_borrowed)
    titles.set_given_title(session, known.masked(session.given_title))
    return session.indexed_title != before or bool(changes)


def _blank_findings(session: Session) -> None:
    """Have the session examined afresh. An occurrence's words may be cut in mid-secret, where no rule finds it."""
    apps.get_model("findings", "Occurrence").objects.filter(session=session).update(title="Being examined", detail="")
    apps.get_model("findings", "Examined").objects.filter(session=session).delete()


def _remask_reviews(session: Session, known: KnownSecrets) -> None:
    """Mask what reviewers wrote. The models are looked up, since `reviews` is in this layer and may not be imported."""

    def masked_evidence(evidence: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [cited | {"quote": known.masked(cited["quote"])} for cited in evidence]

    threads = apps.get_model("reviews", "Thread").objects.filter(session=session)
    comments = apps.get_model("reviews", "Comment").objects.filter(thread__session=session)
    reviews = apps.get_model("reviews", "Review").objects.filter(item__session=session)
    remask_column(threads, "quote", known.masked)
    remask_column(comments, "body", known.masked)
    remask_column(reviews, "note", known.masked)
    remask_column(reviews, "evidence", masked_evidence)
