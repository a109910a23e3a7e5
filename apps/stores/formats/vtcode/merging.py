"""Joining snapshots into one conversation: each repeats a part of the one before, and the first copy is kept."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from apps.stores.formats.vtcode.messages import ENVELOPE, Message
from apps.stores.formats.vtcode.snapshots import Snapshot


class Compaction(NamedTuple):
    markers: list[Message]


class Gap(NamedTuple):
    """The snapshots of what came before this one are not there."""

    snapshot: Snapshot


Item = Message | Compaction | Gap | Snapshot
Carried = dict[Message, Message]  # A copy, and the message of the previous snapshot that it repeats.


class Merger:
    def __init__(self, snapshots: list[Snapshot]) -> None:
        self.items: list[Item] = []
        self._previous: Snapshot | None = None
        self._first_copies: Carried = {}
        self._numbered: dict[tuple[object, ...], Message] = {}
        self._just_compacted = False
        for snapshot in snapshots:
            self._add(snapshot)

    def _add(self, snapshot: Snapshot) -> None:
        before = len(self.items)
        markers = _markers(snapshot)
        spoken = spoken_in(snapshot)
        if self._previous is None and (markers or _starts_late(snapshot)):
            self.items.append(Gap(snapshot))
        earlier = self._previous.messages if self._previous else []
        known_notes = Counter(each.text for each in earlier)
        if (self._just_compacted and markers) or any(marker.text not in known_notes for marker in markers):
            self._add_markers(markers)
        carried = self._carried(snapshot, [message for message in spoken if not message.is_unsent])
        if spoken and spoken[-1].is_unsent and len(self.items) == before and len(carried) == len(spoken) - 1:
            self._undo_after(carried)
        if self._previous and self._previous.lost:
            self._place_recovered(spoken, carried)
        for message in snapshot.messages:
            if message.role == "system" and known_notes[message.text] > 0:
                known_notes[message.text] -= 1
            elif message not in carried and message not in markers:
                self.items.append(message)
            self._numbered.setdefault(_numbered(message), message)
        for copy, old in carried.items():
            if old.is_unsent:
                old.images = copy.images
        self._first_copies.update((copy, self._first_copies.get(old, old)) for copy, old in carried.items())
        # A snapshot that adds nothing may be a stale one, and the next is better compared with the fuller one.
        if len(self.items) > before or self._previous is None:
            self._previous = snapshot
        self._just_compacted = snapshot.is_history and snapshot.metadata.get("reason") == "compaction"
        if snapshot.is_history:
            self.items.append(snapshot)

    def _undo_after(self, carried: Carried) -> None:
        """Mark what a rewind dropped: a new prompt follows only the start of the previous snapshot."""
        kept = set(carried.values())
        previous = spoken_in(self._previous) if self._previous else []
        for message in takewhile(lambda message: message not in kept, reversed(previous)):
            self._first_copies.get(message, message).undone = True

    def _add_markers(self, markers: list[Message]) -> None:
        summaries = [marker for marker in markers if not marker.text.startswith(ENVELOPE)] or markers
        self.items += [Compaction(summaries), *(marker for marker in markers if marker not in summaries)]

    def _carried(self, snapshot: Snapshot, spoken: list[Message]) -> Carried:
        previous = self._previous
        if previous is None or not spoken:
            return {}
        if snapshot.messages[0].looks_summarized and snapshot.is_history:
            return {}
        if _starts_late(snapshot):
            return {each: self._numbered[_numbered(each)] for each in spoken if _numbered(each) in self._numbered}
        if _markers(snapshot):
            return _carried_block(spoken, spoken_in(previous), previous.lost)
        return _match(spoken, spoken_in(previous), _is_equal, misses=previous.lost, skips=snapshot.lost)

    def _place_recovered(self, spoken: list[Message], carried: Carried) -> None:
        """Put the messages that were on damaged lines of the previous snapshot back where they were."""
        following = None
        for message in reversed(spoken):
            if message in carried:
                following = self._first_copies.get(carried[message], carried[message])
            elif following:
                self.items.insert(self.items.index(following), message)
                carried[message] = following = message


def _markers(snapshot: Snapshot) -> list[Message]:
    divider = [message for message in snapshot.messages[:1] if message.looks_summarized]
    return divider + [message for message in snapshot.messages if message.is_marker]


def spoken_in(snapshot: Snapshot) -> list[Message]:
    markers = _markers(snapshot)
    return [message for message in snapshot.messages if message.role != "system" and message not in markers]


def _starts_late(snapshot: Snapshot) -> bool:
    """Whether a library user numbered its messages on from an earlier file."""
    return bool(snapshot.messages) and (snapshot.messages[0].turn or 0) > snapshot.lost


def _carried_block(messages: list[Message], previous: list[Message], lost: int) -> Carried:
    pairs = list(_match(messages, previous, _is_copy, misses=lost, skips=len(previous)).items())
    ends = [count for count, (copy, _) in enumerate(pairs, 1) if _is_copy(copy, previous[-1])]
    return dict(pairs[: ends[-1]] if ends else pairs)


def _match(
    messages: list[Message], previous: Sequence[Message], same: Callable[..., bool], *, misses: int, skips: int
) -> Carried:
    """Match in order, passing over at most `skips` of `previous`, until more than `misses` found no match."""
    carried: Carried = {}
    start = 0
    for message in messages:
        candidates = range(start, min(len(previous), start + skips + 1))
        found = next((position for position in candidates if same(message, previous[position])), None)
        if found is not None:
            carried[message] = previous[found]
            skips -= found - start
            start = found + 1
        elif misses:
            misses -= 1
        else:
            break
    return carried


def content_of(message: Message) -> tuple[object, ...]:
    return message.role, message.text, *((call.name, call.arguments) for call in message.calls)


def _numbered(message: Message) -> tuple[object, ...]:
    return message.turn, *content_of(message)


def _is_equal(copy: Message, old: Message) -> bool:
    if old.is_unsent:  # Files and images may have been added to it on the way.
        return copy.role == "user"
    return content_of(copy) == content_of(old) or (bool(copy.call_id) and copy.call_id == old.call_id)


def _is_copy(copy: Message, old: Message) -> bool:
    """Whether a message is a compacted copy, which may have a shorter text, no arguments or another result."""
    if copy.role != old.role or len(copy.calls) != len(old.calls):
        return False
    if old.is_unsent and old.text in copy.text:
        return True
    if copy.call_id and old.call_id:
        return copy.call_id == old.call_id
    return old.text.startswith(copy.text.removesuffix("...")) and all(
        new.name == first.name and new.arguments in (first.arguments, "{}")
        for new, first in zip(copy.calls, old.calls, strict=True)
    )
