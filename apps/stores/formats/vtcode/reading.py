"""A unit's files as one session. VT Code deletes old ones, so those that have vanished are read as well."""

import os
import re
from pathlib import Path

from apps.lib.text import bounded
from apps.stores.format import Unit
from apps.stores.formats.vtcode import forks, layout, seams
from apps.stores.formats.vtcode.events import Events, tokens_of, weave
from apps.stores.formats.vtcode.merging import Merger, starts_late
from apps.stores.formats.vtcode.seams import Earlier, Seam
from apps.stores.formats.vtcode.snapshots import Snapshot, read_snapshot, time_in_name, written_order
from apps.stores.formats.vtcode.transcript import LISTED, Transcript, facts_of, give_keys
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object
from apps.stores.reading.resuming import Mark, Tail
from apps.stores.reading.unreadable import reporting_unreadable
from apps.stores.reading.values import as_count, as_list, as_object, as_text
from apps.stores.records import Origin, Problem, Reading, Request, Session, Step

_SUBAGENT = re.compile(r"(?P<parent>.+)-agent-(?P<name>.{1,100})-\d{8}T\d{6,}Z")
_WORKSPACE = re.compile(r"session-(.+?)-\d{8}T\d{6}Z")


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    paths = [*unit.present, *(path for path in unit.vanished if path in files.archive)]
    tail, logs, problems = Tail(unit, files, Earlier()), list(filter(layout.is_events, paths)), list[Problem]()
    if all(_is_from_elsewhere(path, files) for path in paths):
        return Reading()
    session_id = unit.key.partition("session:")[2] if unit.key.startswith("session:") else None
    snapshots = _snapshots(_unread(paths, tail), files, problems)
    snapshots = [snapshot for snapshot in snapshots if bounded(f"session:{snapshot.session_id}") == bounded(unit.key)]
    tail.require(logs == tail.state.logs and [each.origin.path for each in snapshots[:1]] == tail.state.paths[-1:])
    events = Events(tail, tail.state.outcome, tail.state.logged_requests)
    for path in logs:
        events.read(path, problems)
    problems = [problem for problem in problems if problem.path in unit.present]
    if not session_id or not (snapshots or events.requests or any(turn.steps for turn in events.turns)):
        return Reading(problems=problems)
    conversation = _Conversation(session_id, snapshots, logs, events, tail)
    session = conversation.session()
    return tail.reading(session, problems, conversation.mark, conversation.pass_to_seam())


def _unread(paths: list[str], tail: Tail[Earlier]) -> list[str]:
    """A snapshot that has vanished is the same in the archive."""
    earlier = set(tail.state.paths)
    tail.require(earlier <= set(paths) and earlier.intersection(tail.unit.changed) <= set(tail.unit.vanished))
    earlier.difference_update(tail.state.paths[-1:])
    return [path for path in paths if path not in earlier and not layout.is_events(path)]


def _is_from_elsewhere(path: str, files: Files) -> bool:
    """The session archive holds the sessions of every workspace."""
    if not layout.is_archive(path) or path in files.archive:
        return False
    place = layout.real_path(files.root, path)
    return not place or Path(layout.workspace_of(place)) != files.root


def _snapshots(paths: list[str], files: Files, problems: list[Problem]) -> list[Snapshot]:
    """Oldest first. A file that was renamed counts once."""
    found: dict[object, Snapshot] = {}
    for path in paths:
        if snapshot := read_snapshot(files, path, problems):
            found.setdefault((snapshot.at, repr(snapshot.metadata), len(snapshot.messages)), snapshot)
    return sorted(found.values(), key=_order)


def _order(snapshot: Snapshot) -> tuple[object, ...]:
    is_archive = layout.is_archive(snapshot.origin.path)
    at = snapshot.at or (float("inf") if is_archive else 0)
    _, below_ms = written_order(snapshot.metadata, snapshot.origin.path)
    return at, is_archive, below_ms, as_count(snapshot.metadata.get("turn_number")) or 0, snapshot.origin.path


class _Conversation:
    """The snapshots merged and woven with the log. In a resumed reading, the first snapshot has been counted."""

    def __init__(
        self, session_id: str, snapshots: list[Snapshot], logs: list[str], events: Events, tail: Tail[Earlier]
    ) -> None:
        self.session_id, self.snapshots, self.logs, self.events, self.tail = session_id, snapshots, logs, events, tail
        self.fresh = snapshots[1:] if tail.resumed else snapshots
        self.archive = next((each for each in snapshots if layout.is_archive(each.origin.path)), None)
        self.settings = self.archive.metadata if self.archive else {}
        self.model, self.original = as_text(self.settings.get("model")), forks.copied_from(self.settings)
        self.uses_log = bool(tail.state.logged_requests or events.requests)
        self.seam: Seam | None = None
        self.mark: Mark | None = None
        tail.require([self.model, self.original] == tail.state.settings and self.uses_log == tail.state.uses_log)
        tail.require(not any(map(starts_late, self.fresh)) and not any(each.lost for each in snapshots[:-1]))

    def session(self) -> Session:
        session_id, archive, earlier, root = self.session_id, self.archive, self.tail.state, self.tail.files.root
        subagent = _SUBAGENT.fullmatch(session_id[-1000:]) if "-agent-" in session_id else None
        ended_at = max((each.at for each in self.snapshots if each.at), default=None)
        paths = [*self.logs, *earlier.paths, *(each.origin.path for each in self.fresh)]
        present = set(self.tail.unit.present)
        metadata = earlier.metadata + [each.metadata for each in self.fresh if each.is_history]
        return Session(
            native_id=session_id,
            path=max(reversed(paths), key=lambda path: (path in present, layout.is_snapshot(path))),
            parent=subagent["parent"] if subagent else None,
            agent=subagent["name"] if subagent else "",
            cwd=as_text(self.settings.get("workspace_path")) or _workspace(session_id, root),
            started_at=(archive and archive.started_at) or (ended_at and time_in_name(session_id)),
            ended_at=ended_at,
            facts=_facts(metadata, self.settings, self.events.outcome),
            steps=self._steps(self._transcript(is_subagent=bool(subagent))),
            requests=self._requests(),
        )

    def pass_to_seam(self) -> Earlier:
        """Add what comes before the seam to what was known."""
        earlier = self.tail.state
        if self.seam and self.mark:
            passed = self._passed(self.seam)
            earlier.paths += [each.origin.path for each in passed]
            earlier.metadata += [{key: each.metadata.get(key) for key in LISTED} for each in passed if each.is_history]
            earlier.logs, earlier.settings = self.logs, [self.model, self.original]
            earlier.outcome, earlier.uses_log = self.events.outcome, self.uses_log
            earlier.logged_requests += self.events.turns[self.seam.turns].requests
            earlier.has_requests |= bool(self.mark.requests)
        return earlier

    def _transcript(self, *, is_subagent: bool) -> Transcript:
        merger = Merger()
        if self.tail.resumed:
            merger.add(self.snapshots[0])
            merger.items.clear()
        elif self.original:
            forks.mark_copied(self.snapshots[0], self.original, self.tail.files)
        for snapshot in self.fresh:
            merger.add(snapshot)
        return Transcript(merger.items, self.tail.files, is_subagent=is_subagent)

    def _steps(self, transcript: Transcript) -> list[Step]:
        tail, turns = self.tail, self.events.turns
        steps = weave(transcript.steps, turns)
        tail.require(not tail.resumed or seams.holds(tail.state, transcript.steps, turns))
        self.seam = seam = None if self.logs[1:] else seams.find_seam(self._lasting(transcript.cuts), turns)
        if not seam:
            give_keys(steps, tail.keys)
            return steps
        if self.logs:
            seams.note_loose_ends(tail.state, seam, transcript.steps, turns)
        give_keys(steps[: seam.woven], tail.keys)
        origin = turns[seam.turns].after or Origin((self.logs or [seam.snapshot.origin.path])[0])
        requests = range(turns[seam.turns].requests) if self.uses_log else _requests_in(self._passed(seam))
        self.mark = tail.mark(origin, range(seam.woven), requests)
        give_keys(steps[seam.woven :], tail.keys)
        return steps

    def _lasting(self, cuts: list[tuple[Snapshot, int]]) -> list[tuple[Snapshot, int]]:
        """The session archive is rewritten. And a renamed copy of an earlier snapshot must not sort after the cut."""
        lasting, before = set(), None
        for snapshot in self.snapshots:
            if snapshot is self.archive:
                break
            if _order(snapshot)[:-1] != before:
                lasting.add(snapshot)
            before = _order(snapshot)[:-1]
        return [cut for cut in cuts if cut[0] in lasting]

    def _passed(self, seam: Seam) -> list[Snapshot]:
        return self.fresh[: self.fresh.index(seam.snapshot) + 1]

    def _requests(self) -> list[Request]:
        """The log's figures, else the checkpoints', which describe the same turns."""
        requests = self.events.requests if self.uses_log else _requests_in(self.fresh)
        if self.model and not (requests or self.tail.state.has_requests):
            requests = [Request("session", summed=True)]
        for request in requests:
            request.model = self.model
        return requests


def _workspace(session_id: str, root: Path) -> str:
    """The store's root, unless that is only a folder to which the files were copied."""
    named = match[1] if (match := _WORKSPACE.match(session_id)) else ""
    is_project = (root / layout.HOME).is_dir() and len(os.listdir(root)) > 1
    return str(root) if is_project or root.name == named else named


def _requests_in(snapshots: list[Snapshot]) -> list[Request]:
    return [
        Request(f"{each.origin.path} {each.at}", at=each.at, tokens=tokens, summed=True)
        for each in snapshots
        if (tokens := tokens_of(as_object(each.metadata.get("turn_diagnostics")).get("usage")))
    ]


def _facts(metadata: list[Object], settings: Object, outcome: str) -> dict[str, object]:
    facts = {
        **facts_of(metadata),
        "Outcome": outcome,
        "Provider": settings.get("provider"),
        "Reasoning effort": settings.get("reasoning_effort"),
        "Skills": ", ".join(map(str, as_list(settings.get("loaded_skills")))),
        "Forked from": settings.get("parent_session_id"),
    }
    return {label: value for label, value in facts.items() if value}
