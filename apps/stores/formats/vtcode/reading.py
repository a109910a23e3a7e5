"""Reading a unit's files as one session. VT Code deletes old ones, so those that have vanished are read as well."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from pathlib import Path

from apps.lib.text import bounded
from apps.stores.format import Unit
from apps.stores.formats.vtcode import forks, layout
from apps.stores.formats.vtcode.events import Events, tokens_of, weave
from apps.stores.formats.vtcode.merging import Merger
from apps.stores.formats.vtcode.rewinds import with_recoveries
from apps.stores.formats.vtcode.snapshots import Snapshot, read_snapshot, time_in_name, written_order
from apps.stores.formats.vtcode.transcript import Transcript, facts_of, signature
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object
from apps.stores.reading.keys import Keys
from apps.stores.reading.values import as_count, as_list, as_text, dig, filled
from apps.stores.records import FORKED_FROM, Problem, Reading, Request, Session

_SUBAGENT = re.compile(r"(?P<parent>.+)-agent-(?P<name>.{1,100})-\d{8}T\d{6,}Z")
_WORKSPACE = re.compile(r"session-(.+?)-\d{8}T\d{6}Z")


def read(unit: Unit, files: Files) -> Reading:
    paths = [*unit.present, *(path for path in unit.vanished if path in files.archive)]
    if all(_is_from_elsewhere(path, files) for path in paths):
        return Reading()
    problems: list[Problem] = []
    logs = list(filter(layout.is_events, paths))
    snapshots = _snapshots(unit.key, filterfalse(layout.is_events, paths), files, problems)
    events = Events(files)
    for path in logs:
        events.read(path, problems)
    problems = [problem for problem in problems if problem.path in unit.present]
    has_content = snapshots or events.requests or any(turn.steps for turn in events.turns)
    if not has_content or not unit.key.startswith("session:"):
        return Reading(problems=problems)
    newest_first = reversed([*logs, *(snapshot.origin.path for snapshot in snapshots)])
    present = set(unit.present)
    path = max(newest_first, key=lambda path: (path in present, layout.is_snapshot(path)))
    return Reading([_session(unit.key.removeprefix("session:"), path, snapshots, events, files)], problems)


def _is_from_elsewhere(path: str, files: Files) -> bool:
    """Whether a file of the session archive, which all workspaces share, belongs to another workspace."""
    if not layout.is_archive(path) or path in files.archive:
        return False
    place = layout.real_path(files.root, path)
    return not place or Path(layout.workspace_of(place)) != files.root


def _snapshots(unit_key: str, paths: Iterable[str], files: Files, problems: list[Problem]) -> list[Snapshot]:
    """Read a session's snapshots, oldest first. A file that was renamed counts once."""
    found: dict[object, Snapshot] = {}
    recoveries = []
    for path in paths:
        snapshot = read_snapshot(files, path, problems)
        if not snapshot or bounded(f"session:{snapshot.session_id}") != bounded(unit_key):
            continue
        if layout.is_recovery(path):
            recoveries.append(snapshot)
        else:
            found.setdefault((snapshot.at, repr(snapshot.metadata), len(snapshot.messages)), snapshot)
    return with_recoveries(sorted(found.values(), key=_order), recoveries)


def _order(snapshot: Snapshot) -> tuple[object, ...]:
    is_archive = layout.is_archive(snapshot.origin.path)
    at = snapshot.at or (float("inf") if is_archive else 0)
    _, below_ms = written_order(snapshot.metadata, snapshot.origin.path)
    return at, is_archive, below_ms, as_count(snapshot.metadata.get("turn_number")) or 0, snapshot.origin.path


def _session(session_id: str, path: str, snapshots: list[Snapshot], events: Events, files: Files) -> Session:
    session = Session(session_id, path)
    if subagent := _SUBAGENT.fullmatch(session_id[-1000:]):
        session.parent = subagent["parent"]
        session.agent = subagent["name"]
    archive = next((each for each in snapshots if layout.is_archive(each.origin.path)), None)
    settings = archive.metadata if archive else {}
    session.cwd = as_text(settings.get("workspace_path")) or _workspace(session_id, files.root)
    session.ended_at = max((each.at for each in snapshots if each.at), default=None)
    if archive and archive.started_at:
        session.started_at = archive.started_at
    elif session.ended_at:
        session.started_at = time_in_name(session_id)
    session.facts = _facts(snapshots, settings, events.outcome)
    if original := forks.copied_from(settings):
        forks.mark_copied(snapshots[0], original, files)
    transcript = Transcript(Merger(snapshots).items, files, is_subagent=bool(subagent))
    session.steps = weave(transcript.steps, events.turns)
    keys = Keys()
    for step in session.steps:
        step.key = keys.of(*signature(step))
    # The log's figures and the checkpoints' describe the same turns.
    session.requests = events.requests or list(_requests_in(snapshots))
    model = as_text(settings.get("model"))
    if model and not session.requests:
        session.requests = [Request("session", summed=True)]
    for request in session.requests:
        request.model = model
    return session


def _workspace(session_id: str, root: Path) -> str:
    """Return the store's root, unless that is only a folder to which the files were copied."""
    match = _WORKSPACE.match(session_id)
    named = match[1] if match else ""
    is_project = (root / layout.HOME).is_dir() and len(os.listdir(root)) > 1
    return str(root) if is_project or root.name == named else named


def _requests_in(snapshots: list[Snapshot]) -> Iterator[Request]:
    for snapshot in snapshots:
        if tokens := tokens_of(dig(snapshot.metadata, "turn_diagnostics", "usage")):
            yield Request(f"{snapshot.origin.path} {snapshot.at}", at=snapshot.at, tokens=tokens, summed=True)


def _facts(snapshots: list[Snapshot], settings: Object, outcome: str) -> Object:
    facts = {
        "Outcome": outcome,
        "Provider": settings.get("provider"),
        "Reasoning effort": settings.get("reasoning_effort"),
        "Skills": ", ".join(map(str, as_list(settings.get("loaded_skills")))),
        FORKED_FROM: settings.get("parent_session_id"),
    }
    return facts_of([each.metadata for each in snapshots if each.is_history]) | filled(facts)
