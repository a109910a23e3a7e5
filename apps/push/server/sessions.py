"""Turning pushed pieces into what local sync would have prepared, and ingesting that."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import DataError, transaction
from django.db.models import F
from msgspec.structs import replace

from apps.accounts.models import User
from apps.core.times import from_ms
from apps.ingest.prepare import Prepared, PreparedSession, PreparedStep, prepare
from apps.ingest.step_rows import take_steps
from apps.ingest.steps import stored_steps
from apps.ingest.store_units import ingest
from apps.lib.errors import Conflict, Invalid
from apps.lib.text import clean
from apps.push import messages, totals
from apps.push.messages import Piece
from apps.push.models import PushedSession
from apps.push.server.checks import check_piece, require_distinct
from apps.push.server.recognising import earlier_session
from apps.push.server.sources import pushed_source, receiving
from apps.sessions.models import Session
from apps.sources.models import Source, Visibility
from apps.stores import records
from apps.stores.format import Unit
from apps.stores.reading.keys import Keys

OUT_OF_STEP = "The session changed on the server while it was being pushed. Push again."


def digests(owner: User, alias: str, session_alias: str) -> messages.Digests:
    receipt = _receipt(pushed_source(owner, alias)[1], session_alias)
    if not receipt or not (session := receipt.session):
        return messages.Digests()
    steps, checkpoints = (set(rows.values_list("digest", flat=True)) for rows in (session.steps, session.checkpoints))
    return messages.Digests(steps, checkpoints)


def take_pieces(owner: User, alias: str, pieces: Sequence[Piece]) -> None:
    """Each piece is written whole or not at all, and taking it again changes nothing."""
    for piece in pieces:
        check_piece(piece)
    with receiving(owner, alias) as (pushed, source):
        if pushed.offered == Visibility.PRIVATE:
            raise Conflict("This source was last pushed as private, so it takes no sessions.")
        has_text = pushed.offered == Visibility.TEAM
        for piece in pieces:
            try:
                with transaction.atomic():
                    _take(source, piece if has_text else _without_text(piece), has_text)
            except (DataError, OverflowError, RecursionError, UnicodeError):
                raise Invalid("record", "It holds a value that cannot be stored.") from None


def _receipt(source: Source, alias: str) -> PushedSession | None:
    return PushedSession.objects.filter(source=source, alias=alias).select_related("session").first()


def _renamed(source: Source, piece: Piece) -> PushedSession | None:
    """The receipt of a session that was last pushed before it had its lasting alias. The caller saves it."""
    for alias in piece.formerly:
        if receipt := _receipt(source, alias):
            receipt.alias, receipt.mark = piece.alias, ""
            return receipt
    return None


def _without_text(piece: Piece) -> Piece:
    """The keys stay as they were sent, since they are numbered over the whole session."""
    record = totals.bare_session(piece.record, piece.alias, None)
    record.parent, record.title = piece.record.parent, totals.TITLE
    record.steps = [replace(totals.bare_step(step, Keys(), step.request), key=step.key) for step in piece.record.steps]
    return replace(piece, record=record, checkpoints=[], replaced=False)


def _take(source: Source, piece: Piece, has_text: bool) -> None:
    native_id, known = clean(piece.record.native_id), _receipt(source, piece.alias) or _renamed(source, piece)
    if known and piece.mark == known.mark:
        return
    receipt = known or PushedSession(source=source, alias=piece.alias, native_id=native_id)
    if not known or known.session or not _stays_purged(source, known, piece):
        session = known.session if known else earlier_session(source, piece, native_id)
        prepared = _prepared(source, piece, session)
        if session and (known or session.native_id != native_id):
            _drop_steps_not_in(session, prepared.sessions[0])
        with _holding_the_id(source, session, native_id, replaced=piece.replaced):
            ingest(source, [prepared])
            receipt.session = source.sessions.filter(native_id=native_id, replaced=False).first()
        if receipt.session and (gone := [line.digest for line in piece.checkpoints if line.gone]):
            receipt.session.checkpoints.filter(digest__in=gone).update(gone=True)
        receipt.native_id, receipt.has_text = native_id, has_text
    receipt.mark = piece.mark or ""
    receipt.save()


def _stays_purged(source: Source, receipt: PushedSession, piece: Piece) -> bool:
    """Asked by alias, because a session's id changes with its source's visibility."""
    active_at = from_ms(piece.active_at)
    tombstones = source.tombstones.filter(native_id=receipt.native_id)
    return any(not (each.expired_at and active_at and active_at > each.expired_at) for each in tombstones)


@contextmanager
def _holding_the_id(source: Source, session: Session | None, native_id: str, *, replaced: bool) -> Iterator[None]:
    """Ingest writes to the one session that has an id now. Where a store reuses ids, that may be another."""
    current = source.sessions.filter(native_id=native_id, replaced=False)
    rival = current.exclude(pk=session.pk if session else 0).values_list("pk", flat=True).first()
    if rival:
        current.update(replaced=True)
    if session and (session.replaced or session.native_id != native_id):
        source.sessions.filter(pk=session.pk).update(native_id=native_id, replaced=False)
    yield
    if replaced:
        current.update(replaced=True)
    if rival and current.exists():
        source.sessions.filter(pk=rival).update(archived=True, revision=F("revision") + 1)
    elif rival:
        source.sessions.filter(pk=rival).update(replaced=False)


def _prepared(source: Source, piece: Piece, session: Session | None) -> Prepared:
    unit = Unit(piece.alias, present=() if piece.archived else (piece.record.path,))
    record = replace(piece.record, anchors=[], steps=[replace(step, origins=[]) for step in piece.record.steps])
    prepared = prepare(source.kind, unit, records.Reading([record]))
    [read] = prepared.sessions
    read.modified_at = piece.active_at
    read.steps = _outlined_steps(piece.steps, read.steps, session)
    read.checkpoints = _outlined_checkpoints(piece.checkpoints, [each for _, each in read.checkpoints], session)
    require_distinct("steps", (step.key for step in read.steps))
    require_distinct("checkpoints", (each.key for _, each in read.checkpoints))
    return prepared


def _outlined_steps(
    outline: Sequence[messages.Line], sent: Sequence[PreparedStep], session: Session | None
) -> list[PreparedStep]:
    stored = {step.digest: step.key for step in stored_steps(session)} if session else {}
    arrived = dict(zip((line.digest for line in outline if line.sent), sent, strict=True))
    if any(line.digest not in stored for line in outline if not line.sent):
        raise Conflict(OUT_OF_STEP)
    return [
        arrived[line.digest]._replace(digest=line.digest, gone=line.gone)
        if line.sent
        else PreparedStep(stored[line.digest], line.digest, None, [], None, line.gone)
        for line in outline
    ]


def _outlined_checkpoints(
    outline: Sequence[messages.Line], sent: Sequence[records.Checkpoint], session: Session | None
) -> list[tuple[int, records.Checkpoint]]:
    stored = dict(session.checkpoints.values_list("digest", "key")) if session and outline else {}
    arrived = dict(zip((line.digest for line in outline if line.sent), sent, strict=False))
    if any(line.digest not in stored for line in outline if not line.sent):
        raise Conflict(OUT_OF_STEP)
    return [(line.digest, arrived[line.digest] if line.sent else _stub(stored[line.digest])) for line in outline]


def _stub(key: str) -> records.Checkpoint:
    """Of a checkpoint that is stored already, only the key is looked at."""
    return records.Checkpoint(key, "", None, None, None, [], "", 0, [], [], [], [], None, b"", records.Origin(""))


def _drop_steps_not_in(session: Session, read: PreparedSession) -> None:
    """The sender lists the steps that its store has dropped too, so one that it leaves out was never a step."""
    keys = {step.key for step in read.steps}
    for _ in take_steps([step.id for step in stored_steps(session) if step.key not in keys and not step.gone]):
        pass
