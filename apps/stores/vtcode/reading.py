"""A unit's files as one session. VT Code deletes old ones, so those that have vanished are read as well."""

import os
import re
from pathlib import Path

from apps.stores.files import Files
from apps.stores.format import Unit
from apps.stores.records import Problem, Reading, Request, Session
from apps.stores.text import bounded
from apps.stores.unreadable import reporting_unreadable
from apps.stores.values import as_count, as_list, as_object, as_text
from apps.stores.vtcode import layout
from apps.stores.vtcode.events import Events, tokens_of, weave
from apps.stores.vtcode.merging import Merger
from apps.stores.vtcode.snapshots import Snapshot, read_document, read_history, time_in_name, written_order
from apps.stores.vtcode.transcript import Transcript, facts_of, give_keys

_SUBAGENT = re.compile(r"(?P<parent>.+)-agent-(?P<name>.{1,100})-\d{8}T\d{6,}Z")
_WORKSPACE = re.compile(r"session-(.+?)-\d{8}T\d{6}Z")


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    paths = [*unit.present, *(path for path in unit.vanished if path in files.archive)]
    if all(_is_from_elsewhere(path, files) for path in paths):
        return Reading()
    session_id = unit.key.partition("session:")[2] if unit.key.startswith("session:") else None
    problems: list[Problem] = []
    snapshots = _snapshots(paths, files, problems)
    snapshots = [snapshot for snapshot in snapshots if bounded(f"session:{snapshot.session_id}") == bounded(unit.key)]
    events = Events(files)
    logs = list(filter(layout.is_events, paths))
    for path in logs:
        events.read(path, problems)
    reading = Reading(problems=[problem for problem in problems if problem.path in unit.present])
    if session_id and (snapshots or events.requests or any(turn.steps for turn in events.turns)):
        path = _main_path([snapshot.origin.path for snapshot in snapshots], logs, unit)
        reading.sessions.append(_session(session_id, path, snapshots, events, files))
    return reading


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
        reader = read_history if layout.is_snapshot(path) else read_document
        if not layout.is_events(path) and (snapshot := reader(files, path, problems)):
            found.setdefault((snapshot.at, repr(snapshot.metadata), len(snapshot.messages)), snapshot)
    return sorted(found.values(), key=_order)


def _order(snapshot: Snapshot) -> tuple[object, ...]:
    is_archive = layout.is_archive(snapshot.origin.path)
    at = snapshot.at or (float("inf") if is_archive else 0)
    _, below_ms = written_order(snapshot.metadata, snapshot.origin.path)
    return at, is_archive, below_ms, as_count(snapshot.metadata.get("turn_number")) or 0, snapshot.origin.path


def _main_path(snapshots: list[str], logs: list[str], unit: Unit) -> str:
    return max(reversed([*logs, *snapshots]), key=lambda path: (path in unit.present, layout.is_snapshot(path)))


def _session(session_id: str, path: str, snapshots: list[Snapshot], events: Events, files: Files) -> Session:
    merger = Merger()
    for snapshot in snapshots:
        merger.add(snapshot)
    subagent = _SUBAGENT.fullmatch(session_id[-1000:]) if "-agent-" in session_id else None
    steps = weave(Transcript(merger.items, files, is_subagent=bool(subagent)).steps, events.turns)
    give_keys(steps)
    archive = next((each for each in snapshots if layout.is_archive(each.origin.path)), None)
    settings = archive.metadata if archive else {}
    ended_at = max((each.at for each in snapshots if each.at), default=None)
    return Session(
        native_id=session_id,
        path=path,
        parent=subagent["parent"] if subagent else None,
        agent=subagent["name"] if subagent else "",
        cwd=as_text(settings.get("workspace_path")) or _workspace(session_id, files.root),
        started_at=(archive and archive.started_at) or (ended_at and time_in_name(session_id)),
        ended_at=ended_at,
        facts=_facts(snapshots, settings, events.outcome),
        steps=steps,
        requests=_requests(snapshots, events, as_text(settings.get("model"))),
    )


def _workspace(session_id: str, root: Path) -> str:
    """The store's root, unless that is only a folder to which the files were copied."""
    named = match[1] if (match := _WORKSPACE.match(session_id)) else ""
    is_project = (root / layout.HOME).is_dir() and len(os.listdir(root)) > 1
    return str(root) if is_project or root.name == named else named


def _requests(snapshots: list[Snapshot], events: Events, model: str) -> list[Request]:
    """The log's figures, else the checkpoints', which describe the same turns."""
    requests = events.requests or [
        Request(f"{each.origin.path} {each.at}", at=each.at, tokens=tokens, summed=True)
        for each in snapshots
        if (tokens := tokens_of(as_object(each.metadata.get("turn_diagnostics")).get("usage")))
    ]
    if model and not requests:
        requests = [Request("session", summed=True)]
    for request in requests:
        request.model = model
    return requests


def _facts(snapshots: list[Snapshot], settings: dict[str, object], outcome: str) -> dict[str, object]:
    facts = {
        **facts_of([snapshot for snapshot in snapshots if snapshot.is_history]),
        "Outcome": outcome,
        "Provider": settings.get("provider"),
        "Reasoning effort": settings.get("reasoning_effort"),
        "Skills": ", ".join(map(str, as_list(settings.get("loaded_skills")))),
        "Forked from": settings.get("parent_session_id"),
    }
    return {label: value for label, value in facts.items() if value}
