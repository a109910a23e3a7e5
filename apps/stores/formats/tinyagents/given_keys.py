"""Keeping the keys of steps and requests when lines are deleted from a thread.

A key is made from the first line that holds a message. Once that line is pruned, the next may spell the message another
way. So when a thread loses lines, the keys that it had are noted in the archive, by the places that now stand for them.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import msgspec

from apps.lib.hashing import digest
from apps.stores.formats.tinyagents.history import History
from apps.stores.formats.tinyagents.lines import Line, decode_line
from apps.stores.formats.tinyagents.transcript import Made, Transcript
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Record, readable_records
from apps.stores.records import Request, Step

NOTE = "#given-keys"

Given = dict[str, str]  # Keys by `Made.place`, or by `Made.place_in_state`.
Lines = Sequence[Record[Line]]


def keep_given_keys(transcript: Transcript, history: History, lines: Lines, files: Files) -> None:
    """Give the transcript the keys that it had before any lines were deleted."""
    note = f"{digest(lines[0].value.thread_id.encode())}{NOTE}"
    given: Given = msgspec.json.decode(files.extract(note, lambda: None) or b"{}")
    given = given or _request_keys_of_original(transcript, files)
    old_lines = _lines_before_rewrite(lines, files)
    old = History(old_lines)
    if not set(old.keys) <= set(history.keys):
        known = {event.meaning for event in old.events}
        appended = [line for line, event in zip(lines, history.events, strict=True) if event.meaning not in known]
        undeleted = Transcript(History([*old_lines, *appended]))
        _apply(given, undeleted.made)
        had = [made for made in undeleted.made if made.event.number < len(old_lines)]
        found = {made.place: made.record.key for made in had}
        found |= _carried_over(transcript.made, had, undeleted.made)
        found |= _cut_off(had, old, history)
        given = found | given
    if given:
        files.extract(note, lambda: msgspec.json.encode(given))
        _apply(given, transcript.made)


def _request_keys_of_original(transcript: Transcript, files: Files) -> Given:
    """Return the keys of a copy's requests in its pruned original. Under any others they would count twice."""
    theirs: Given = {}
    for path, kept in files.original.items():
        if path.endswith(NOTE):
            theirs |= msgspec.json.decode(b"".join(kept.blocks(0)))
    requests = [made for made in transcript.made if isinstance(made.record, Request)]
    return {made.place: theirs[made.place] for made in requests if made.place in theirs}


def _lines_before_rewrite(lines: Lines, files: Files) -> Lines:
    """Return the thread as it was last read; empty if its files have only grown since."""
    paths = dict.fromkeys(line.origin.path for line in lines if line.origin.path in files.archive)
    if all(files.copies[path].extends for path in paths):
        return []
    old: list[Record[Line]] = []
    for path in paths:
        old += readable_records(files.archive[path].blocks(0), path, [], decode_line)
    return [line for line in old if line.value.thread_id == lines[0].value.thread_id]


def _carried_over(now: Sequence[Made], had: Sequence[Made], undeleted: Sequence[Made]) -> Given:
    """Return the keys of the messages that a line now seems to add, because the lines that did add them are gone."""
    places_now = {made.place for made in now}
    orphans: dict[str, list[Made]] = defaultdict(list)
    for made in had:
        if made.likeness and made.place not in places_now:
            orphans[made.likeness].append(made)
    really_added = {made.place for made in undeleted}
    carried = {}
    # Of equal messages in one state, the last was added last.
    for made in reversed(now):
        candidates = orphans[made.likeness]
        if made.place in really_added or not candidates:
            continue
        not_rewound = [each for each in candidates if not each.event.undone] or candidates
        not_moved = [each for each in not_rewound if each.place_in_state == made.place_in_state]
        best = (not_moved or not_rewound)[-1]
        candidates.remove(best)
        carried[made.place] = best.record.key
    return carried


def _cut_off(had: Sequence[Made], old: History, history: History) -> Given:
    """Return the keys of the messages that went with the thread's last lines. A later line may bring them back."""
    left = {event.meaning for event in history.events}
    last_left = max((event.number for event in old.events if event.meaning in left), default=len(old.events))
    return {made.place_in_state: made.record.key for made in had if made.likeness and made.event.number > last_left}


def _apply(given: Given, all_made: Sequence[Made]) -> None:
    """Put the given keys in place. What has none must not take one that another step has, or had."""
    reserved = set(given.values())
    used: set[str] = set()
    renamed = {}
    for made in all_made:
        key = given.get(made.place) or given.get(made.place_in_state)
        if key is None or key in used:
            key = _free_key(made.record.key, reserved, used)
        used.add(key)
        renamed[made.record.key] = key
        made.record.key = key
    for made in all_made:
        if isinstance(made.record, Step) and made.record.request:
            made.record.request = renamed[made.record.request]


def _free_key(key: str, reserved: set[str], used: set[str]) -> str:
    base = key.partition("~")[0]
    numbers = count(2)
    while key in reserved or key in used:
        key = f"{base}~{next(numbers)}"
    return key
