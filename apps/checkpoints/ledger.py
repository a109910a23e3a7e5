"""Writing a session's checkpoints. Only sync calls this."""

from collections.abc import Sequence, Set

from apps.checkpoints.models import Checkpoint
from apps.sessions.content import decode_spans
from apps.sessions.models import Session
from apps.stores import records

_COPIED = ("key", "checkpoint_id", "parent_key", "run_id", "namespace", "source", "step", "next_nodes")
_COPIED_VALUES = ("completed_tasks", "interrupts", "pending_writes", "metadata")


def checkpoint_files(session: Session, without: Set[str]) -> set[int]:
    """The archived files that hold this session's checkpoints, other than those named."""
    if not session.checkpoint_count:
        return set()
    rows = session.checkpoints.values_list("key", "spans")
    return {span.file_id for key, spans in rows if key not in without for span in decode_spans(spans)}


def write_checkpoints(
    session: Session, read: Sequence[tuple[int, records.Checkpoint]], spans: Sequence[bytes], *, whole: bool
) -> int:
    """Add and update checkpoints and return how many there are. After a `whole` reading, mark the others as gone.

    A checkpoint keeps the position at which it was first seen, so a pruned one stays where it was.
    """
    rows = session.checkpoints.only("key", "position", "digest", "gone", "session")
    if not whole:
        rows = rows.filter(key__in=[record.key for _, record in read])
    stored = {row.key: row for row in rows}
    count = len(stored) if whole else session.checkpoint_count
    fresh = []
    for (digest, record), raw_spans in zip(read, spans, strict=True):
        old = stored.pop(record.key, None)
        if old and old.digest == digest:
            if old.gone:
                session.checkpoints.filter(pk=old.pk).update(gone=False)
            continue
        count += old is None
        fresh.append(
            Checkpoint(
                session=session,
                position=old.position if old else count,
                digest=digest,
                spans=raw_spans,
                parent_checkpoint_id=record.parent_id,
                packed_state=record.state,
                **{name: getattr(record, name) for name in (*_COPIED, *_COPIED_VALUES)},
            )
        )
        if old:
            old.delete()
    Checkpoint.objects.bulk_create(fresh, batch_size=100)
    for row in stored.values():
        if not row.gone:
            session.checkpoints.filter(pk=row.pk).update(gone=True)
    return count
