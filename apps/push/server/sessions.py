"""Ingesting pushed pieces. Each replaces its session, and leaves out the contents of what the server has already."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from django.db import DataError, transaction
from django.db.models import F
from msgspec.structs import replace

from apps.core.times import from_ms, to_ms
from apps.ingest.identities import NONE
from apps.ingest.prepare import PreparedSession, prepare_session
from apps.ingest.replacing import Replacement
from apps.ingest.run import ingest, recount
from apps.ingest.steps import StoredStep, stored_steps
from apps.lib.errors import Conflict, Invalid
from apps.lib.text import clean
from apps.push import messages, totals
from apps.push.messages import Line, Piece
from apps.push.models import PushedSession
from apps.push.server.checks import check_piece, require_distinct
from apps.push.server.keeping import keep_forgotten
from apps.push.server.machines import Pusher
from apps.push.server.sources import pushed_source, receiving
from apps.sessions.models import Session
from apps.sources.models import Source, Visibility
from apps.stores import records
from apps.stores.reading.keys import Keys
from apps.sync.run import ask_for_jobs_after_sync

T = TypeVar("T")

OUT_OF_STEP = "The session changed on the server while it was being pushed. Push again."


def digests(pusher: Pusher, alias: str, session_alias: str) -> messages.Digests:
    receipt = _receipt(pushed_source(pusher, alias)[1], session_alias)
    if not receipt or not receipt.session:
        return messages.Digests()
    return messages.Digests(
        steps=set(receipt.session.steps.values_list("digest", flat=True)),
        checkpoints=set(receipt.session.checkpoints.values_list("digest", flat=True)),
    )


def take_pieces(pusher: Pusher, alias: str, pieces: Sequence[Piece]) -> None:
    """Each piece is written whole or not at all, and taking it again changes nothing."""
    for piece in pieces:
        check_piece(piece)
    with receiving(pusher, alias) as (pushed, source):
        if pushed.offered == Visibility.PRIVATE:
            raise Conflict("This source was last pushed as private, so it takes no sessions.")
        for piece in pieces:
            has_text = pushed.offered == Visibility.TEAM and piece.has_text
            try:
                with transaction.atomic():
                    _take(source, piece if has_text else _without_text(piece))
            except (DataError, OverflowError, RecursionError, UnicodeError):
                raise Invalid("record", "It holds a value that cannot be stored.") from None
        ask_for_jobs_after_sync()
    recount.drain()


def take_stand_in(source: Source, alias: str, twin: Session) -> None:
    """Add an empty copy of another machine's session, through which this machine's choice holds for that one too."""
    record = records.Session(native_id=totals.bare_id(alias), path="", title=totals.TITLE)
    _take(
        source,
        Piece(alias, None, record, [], [], to_ms(twin.active_at), offered="totals", identity=twin.identity or NONE),
    )


def _receipt(source: Source, alias: str) -> PushedSession | None:
    return PushedSession.objects.filter(source=source, alias=alias).select_related("session").first()


def _renamed(source: Source, piece: Piece) -> PushedSession | None:
    """Find the receipt of a session that was last pushed before it had its lasting alias. The caller saves it."""
    for alias in piece.formerly:
        receipt = _receipt(source, alias)
        if receipt:
            receipt.alias = piece.alias
            receipt.mark = ""
            return receipt
    return None


def _without_text(piece: Piece) -> Piece:
    """Reduce a piece to totals. The keys stay as they were sent, since they are numbered over the whole session."""
    record = totals.bare_session(piece.record, piece.alias, None)
    record.parent = piece.record.parent
    record.title = totals.TITLE
    record.steps = [replace(totals.bare_step(step, Keys(), step.request), key=step.key) for step in piece.record.steps]
    return replace(piece, record=record, checkpoints=[], replaced=False, offered="totals")


def _take(source: Source, piece: Piece) -> None:
    native_id = clean(piece.record.native_id)
    receipt = (
        _receipt(source, piece.alias) or _renamed(source, piece) or PushedSession(source=source, alias=piece.alias)
    )
    if piece.mark == receipt.mark:
        return
    receipt.mark = piece.mark or ""
    session = receipt.session
    if session and session.has_text and not piece.has_text:
        raise Conflict(OUT_OF_STEP)  # Its text must be withdrawn first.
    if session or not _stays_purged(source, receipt, piece):
        stored = stored_steps(session) if session else []
        prepared = _prepared(source, piece, session, stored)
        kept = keep_forgotten(receipt, session, stored, piece, prepared) if session else set()
        replacement = Replacement(prepared, piece.alias, piece.archived, offered=piece.offered, kept_requests=kept)
        with _holding_the_id(source, session, native_id, replaced=piece.replaced):
            ingest(source, [replacement])
            receipt.session = source.sessions.filter(native_id=native_id, replaced=False).first()
        if receipt.session:
            gone = [line.digest for line in piece.checkpoints if line.gone]
            receipt.session.checkpoints.filter(digest__in=gone).update(gone=True)
        receipt.native_id = native_id
    receipt.save()


def _stays_purged(source: Source, receipt: PushedSession, piece: Piece) -> bool:
    """Whether the session of a stored receipt is purged. Its id then may not be its id now: visibility changes it."""
    tombstones = source.tombstones.filter(native_id=receipt.native_id)
    return bool(receipt.pk) and tombstones.exclude(expired_at__lt=from_ms(piece.active_at)).exists()


@contextmanager
def _holding_the_id(source: Source, session: Session | None, native_id: str, *, replaced: bool) -> Iterator[None]:
    """Have this session hold its id while ingest writes to it. Where a store reuses ids, another may hold it now."""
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


def _prepared(source: Source, piece: Piece, session: Session | None, steps: Sequence[StoredStep]) -> PreparedSession:
    """Prepare a piece's record, and fill in what its outlines name of the stored session."""
    record = replace(piece.record, anchors=[], steps=[replace(step, origins=[]) for step in piece.record.steps])
    prepared = prepare_session(source.kind, record)
    prepared.modified_at = piece.active_at
    prepared.identity = piece.identity
    stored = {step.digest: step.unchanged(step.gone) for step in steps}
    checkpoint_keys = dict(session.checkpoints.values_list("digest", "key")) if session else {}
    prepared.steps = [
        step._replace(digest=line.digest, gone=line.gone) for line, step in _fill(piece.steps, prepared.steps, stored)
    ]
    sent = [checkpoint for _, checkpoint in prepared.checkpoints]
    stubs = {digest: _stub(key) for digest, key in checkpoint_keys.items()}
    prepared.checkpoints = [(line.digest, checkpoint) for line, checkpoint in _fill(piece.checkpoints, sent, stubs)]
    require_distinct("steps", (step.key for step in prepared.steps))
    require_distinct("checkpoints", (checkpoint.key for _, checkpoint in prepared.checkpoints))
    return prepared


def _fill(outline: Sequence[Line], sent: Sequence[T], stored: Mapping[int, T]) -> Iterator[tuple[Line, T]]:
    """Pair each line of an outline with the next part that was sent, or else with the stored one."""
    remaining = iter(sent)
    for line in outline:
        if line.sent:
            yield line, next(remaining)
        elif line.digest in stored:
            yield line, stored[line.digest]
        else:
            raise Conflict(OUT_OF_STEP)


def _stub(key: str) -> records.Checkpoint:
    """Stand in for a checkpoint that is stored already. Only its key is looked at."""
    return records.Checkpoint(key, "", None, None, None, [], "", 0, [], [], [], [], None, b"", records.Origin(""))
