"""Every change to a store passes through `write_to_store`."""

from collections.abc import Callable, Sequence, Set

import msgspec
from django.dispatch import Signal

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.locks import lock
from apps.lib.errors import Conflict, Refusal
from apps.lib.packing import pack, unpack
from apps.lib.writing import Change, apply, current_bytes
from apps.sources.access import require_writable
from apps.sources.models import Source, Write
from apps.sources.undo_data import KeptChange, keep

MAX_ATTEMPTS = 10

store_written = Signal()
"""Sent with `source` after a write. Sync, which is a higher layer, answers by reading the store again."""


def write_to_store(
    source: Source,
    user: User,
    action: str,
    target: str,
    plan: Callable[[], Sequence[Change]],
    then: Callable[[Write], None] | None = None,
    *,
    keep_whole: bool = False,
) -> Write | None:
    """Plan under the source's lock, keep the old bytes, write, audit and re-read. None if nothing would change.

    The agent takes no lock of ours, so if it touches a file between plan and write, this plans again.
    Call it outside any transaction, so that the old bytes are safe before the first file is touched.
    `then` runs after the write, while the lock is still held.
    `keep_whole` is for configs, whose old files are read back whatever becomes of the new ones.
    """
    require_writable(source, user)
    with lock(f"write-{source.pk}"):
        for attempts_left in reversed(range(MAX_ATTEMPTS)):
            changes = [change for change in plan() if change.before != change.after]
            if not changes:
                return None
            kept = _packed(_kept(source, changes, keep_whole))
            write = Write.objects.create(source=source, author=user, action=action, target=target, changes=kept)
            try:
                _carry_out(write, changes)
                break
            except Conflict:
                if not attempts_left:
                    raise
        if then:
            then(write)
    store_written.send(Source, source=source)
    return write


def _carry_out(write: Write, changes: Sequence[Change]) -> None:
    """Apply and audit the changes. A write that leaves no trace on the disk leaves none in the database."""

    def note(paths: list[str]) -> None:
        audit(write.author, write.action, write.target, write.source_id, files=paths[:100], write=write.pk)

    try:
        apply(write.source.root, changes)
    except Refusal as refusal:
        left = [each.path for each in changes if not isinstance(refusal, Conflict) and _is_made(write.source, each)]
        if not left:
            write.delete()
            raise
        note(left)
        message = f"The write failed part-way, and {left[0]} could not be put back. Check the disk, then that file."
        raise Refusal(message) from refusal
    note([change.path for change in changes])


def _is_made(source: Source, change: Change) -> bool:
    try:
        return change.form == "file" and current_bytes(source.root, change.path, change.outside) == change.after
    except Refusal:
        return False


def _kept(source: Source, changes: Sequence[Change], whole: bool) -> list[KeptChange]:
    session_ids: dict[str | None, int] = {}
    if not whole and any(change.after is None for change in changes):
        session_ids.update(source.sessions.filter(replaced=False).values_list("unit", "pk"))
    kept = []
    for change in changes:
        if change.private:
            continue
        unit = None
        if change.form == "file" and change.before and not whole:
            unit = source.format.unit_of(source.root, change.path)
        session_id = session_ids.get(unit) if change.after is None else None
        kept.append(keep(change, unit, whole=whole, session_id=session_id))
    return kept


def _packed(changes: list[KeptChange]) -> bytes:
    return pack(msgspec.msgpack.encode(changes))


def changes_of(write: Write) -> list[KeptChange]:
    return msgspec.msgpack.decode(unpack(write.changes), type=list[KeptChange])


def forget_changes(source: Source, units: Set[str], paths: Set[str]) -> None:
    """Discard what was kept of these units, under any name. What a write did to other files can still be undone."""
    places = []
    for write in source.writes.iterator(chunk_size=20):
        places += [(write.pk, change.unit, change.path) for change in changes_of(write)]
    paths = paths | {path for _, unit, path in places if unit in units}
    for write_id in {write_id for write_id, _, path in places if path in paths}:
        for write in Write.objects.filter(pk=write_id):
            others = [change for change in changes_of(write) if change.path not in paths]
            if others:
                Write.objects.filter(pk=write_id).update(changes=_packed(others))
            else:
                write.delete()
