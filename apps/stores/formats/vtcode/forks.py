"""A full copy of a session starts with its parent's context, and no file says where the copy ends."""

from collections.abc import Iterator

from apps.lib.hashing import digest
from apps.stores.formats.vtcode import layout
from apps.stores.formats.vtcode.merging import content_of, spoken_in
from apps.stores.formats.vtcode.snapshots import Snapshot, read_snapshot
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_text

COPIED = f"{layout.HOME}#copied"


def copied_from(settings: Object) -> str:
    return as_text(settings.get("parent_session_id")) if settings.get("fork_mode") == "full_copy" else ""


def mark_copied(first: Snapshot, parent: str, files: Files) -> None:
    """Mark the messages that a fork took. The finding is archived with it, as it may outlive its parent's files."""
    found = files.extract(COPIED, lambda: None if COPIED in files.archive else _copied(first, parent, files))
    length = _common_length(_digests(first), (found or b"").split())
    for message in spoken_in(first)[:length]:
        message.inherited = True


def _copied(first: Snapshot, parent: str, files: Files) -> bytes | None:
    snapshots = _snapshots_of(parent, files)
    ours = _digests(first)
    messages = spoken_in(first)
    length = max((_common_length(ours, _digests(snapshot)) for snapshot in snapshots), default=0)
    # Both may have gone on with the same prompt, such as "continue".
    while length and messages[length - 1].role == "user":
        length -= 1
    return b" ".join(ours[:length]) or None


def _snapshots_of(parent: str, files: Files) -> Iterator[Snapshot]:
    """Yield the snapshots on disk, and those that only the archive still has."""
    listed = (entry.path for entry in layout.list_files(files.root) if not entry.fault)
    on_disk = {path for path in listed if layout.session_in(files.root, path) == parent}
    for path in on_disk.union(files.original) - {COPIED}:
        if layout.is_events(path):
            continue
        snapshot = read_snapshot(Files(files.root, files.original), path, [])
        if snapshot and snapshot.session_id == parent:
            yield snapshot


def _digests(snapshot: Snapshot) -> list[bytes]:
    return [b"%d" % digest(repr(content_of(message)).encode()) for message in spoken_in(snapshot)]


def _common_length(ours: list[bytes], theirs: list[bytes]) -> int:
    differing = (count for count, (one, other) in enumerate(zip(ours, theirs, strict=False)) if one != other)
    return next(differing, min(len(ours), len(theirs)))
