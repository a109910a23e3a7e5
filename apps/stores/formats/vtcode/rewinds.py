"""Recovery files, which hold the conversation as it was just before a rewind, and the time of an earlier turn."""

from apps.stores.formats.vtcode.merging import content_of, spoken_in
from apps.stores.formats.vtcode.snapshots import Snapshot


def with_recoveries(snapshots: list[Snapshot], recoveries: list[Snapshot]) -> list[Snapshot]:
    """Put each recovery after the snapshot that it continues. One that continues none has no known place."""
    placed = list(snapshots)
    for recovery in sorted(recoveries, key=lambda each: len(each.messages), reverse=True):
        continued = max(snapshots, key=lambda snapshot: _continued_length(snapshot, recovery), default=None)
        if continued is None:
            placed.append(recovery)
        elif _continued_length(continued, recovery):
            placed.insert(placed.index(continued) + 1, recovery)
    return placed


def _continued_length(snapshot: Snapshot, recovery: Snapshot) -> int:
    """Count the messages of a snapshot with which the recovery starts; 0 if the two part ways before its prompt."""
    spoken = spoken_in(snapshot)
    following = spoken_in(recovery)
    if len(spoken) > len(following):
        return 0
    for count, (message, other) in enumerate(zip(spoken, following, strict=False)):
        if content_of(message) != content_of(other):
            return count if message.is_unsent else 0
    return len(spoken)
