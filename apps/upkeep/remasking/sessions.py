"""Masking one stored session again, with what reviewers wrote about it. Ids, keys and positions stay."""

from typing import Any

import msgspec
from django.apps import apps
from msgspec.structs import replace

from apps.checkpoints.masking import masked_state
from apps.checkpoints.models import Checkpoint
from apps.core.bulk import in_batches
from apps.ingest import titles
from apps.ingest.prepare import StepData, prepare
from apps.ingest.step_rows import StepRow, insert_steps, take_steps
from apps.ingest.store_units import refresh
from apps.lib import secrets
from apps.lib.hashing import quick_digest
from apps.lib.packing import pack, unpack
from apps.lib.text import safe_text, safe_value
from apps.sessions.content import Content, decode_spans, searchable_text
from apps.sessions.models import Body, Session, Step
from apps.stores import records
from apps.stores.format import Unit
from apps.upkeep.remasking.known_secrets import MASK_WITH_REST, KnownSecrets
from apps.upkeep.remasking.rows import remask_column
from apps.usage.models import Request

SESSION_COLUMNS = ("agent", "cwd", "project", "branch", "folder", "facts")
CHECKPOINT_COLUMNS = (
    *("checkpoint_id", "parent_checkpoint_id", "run_id", "namespace", "source", "next_nodes", "completed_tasks"),
    *("interrupts", "pending_writes", "metadata"),
)
BODIES_PER_QUERY = 50


def remask_session(session: Session) -> None:
    """The caller holds the source's sync lock, in a transaction."""
    known = KnownSecrets()
    session.revision += 1  # Saved only if something changes. Open pages and pushes go by it.
    changes = [
        _remask_steps(session, known),
        _remask_checkpoints(session, known),
        _remask_stop_reasons(session),
        _remask_description(session, known),
    ]
    if any(changes):
        refresh(session.source, [session])
    _remask_reviews(session, known)


def _remask_steps(session: Session, known: KnownSecrets) -> bool:
    changed = False
    for ids in in_batches(list(session.steps.values_list("pk", flat=True))):
        steps = Step.objects.filter(pk__in=ids).select_related("body").iterator(BODIES_PER_QUERY)
        masked = {step.pk: record for step in steps if (record := _masked_step(step, known))}
        if masked:
            rows = {pk: _with_text_of(masked[pk], row, session) for pk, row in take_steps(list(masked))}
            insert_steps(session, rows)
            changed = True
    return changed


def _masked_step(step: Step, known: KnownSecrets) -> records.Step | None:
    """None if it holds nothing more to mask."""
    body: Body = step.body
    text = _all_text(body.content, body.output)
    if MASK_WITH_REST.search(text):
        known.learn_from_archive(step.raw_spans)
    content = replace(
        body.content,
        text=safe_text(known.mended(body.content.text)),
        arguments=safe_value(known.mended(body.content.arguments)),
        edits=[records.Edit(safe_text(edit.path), safe_text(known.mended(edit.diff))) for edit in body.content.edits],
        facts=safe_value(known.mended(body.content.facts)),
    )
    output = body.output and safe_text(known.mended(body.output))
    name = safe_text(step.name)
    if (content, output, name) == (body.content, body.output, step.name):
        return None
    known.learn(text, _all_text(content, output))
    return records.Step(
        step.key,
        records.Kind(step.kind),
        name=name,
        text=content.text,
        arguments=content.arguments,
        output=output,
        edits=content.edits,
        facts=content.facts,
        subagent=content.subagent,
        images=[records.Image("", b"")] * content.images,  # Only their number is in the content.
    )


def _all_text(content: Content, output: str | None) -> str:
    return "\n".join([searchable_text(content, output), *(edit.diff for edit in content.edits)])


def _with_text_of(step: records.Step, row: StepRow, session: Session) -> StepRow:
    """A new digest has the rollups worked out afresh, and the step pushed again."""
    prepared = _prepared(step, session)
    columns = row.data.columns._replace(name=prepared.columns.name, summary=prepared.columns.summary)
    data = prepared._replace(columns=columns, images=row.data.images)
    return row._replace(digest=_next_digest(row.digest), data=data)


def _prepared(step: records.Step, session: Session) -> StepData:
    """The summary, the changed files and the index's words, as an import makes them."""
    record = records.Session(session.native_id, session.path, cwd=session.cwd, steps=[step])
    [prepared] = prepare(session.source.kind, Unit(session.unit, ()), records.Reading([record])).sessions
    assert prepared.steps[0].data
    return prepared.steps[0].data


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


def _remask_stop_reasons(session: Session) -> bool:
    requests = Request.objects.of(session.pk).order_by()
    reasons = requests.values_list("stop_reason", flat=True).distinct()
    telling = [reason for reason in reasons if safe_text(reason) != reason]
    for reason in telling:
        requests.filter(stop_reason=reason).update(stop_reason=safe_text(reason), digest=0)
    return bool(telling)


def _remask_description(session: Session, known: KnownSecrets) -> bool:
    """The caller saves the session."""
    changes = _changed_columns(session, SESSION_COLUMNS, known)
    for column, value in changes.items():
        setattr(session, column, value)
    title = session.native_title and known.masked(session.native_title)
    is_retitled = title != session.native_title
    titles.set_title(session, title, borrowed=session.title_is_borrowed)
    return is_retitled or bool(changes)


def _remask_reviews(session: Session, known: KnownSecrets) -> None:
    """The models are looked up, since `reviews` is in this app's layer and may not be imported."""

    def masked_evidence(evidence: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [cited | {"quote": known.masked(cited["quote"])} for cited in evidence]

    threads = apps.get_model("reviews", "Thread").objects.filter(session=session)
    comments = apps.get_model("reviews", "Comment").objects.filter(thread__session=session)
    reviews = apps.get_model("reviews", "Review").objects.filter(item__session=session)
    remask_column(threads, "quote", known.masked)
    remask_column(comments, "body", known.masked)
    remask_column(reviews, "note", known.masked)
    remask_column(reviews, "evidence", masked_evidence)
