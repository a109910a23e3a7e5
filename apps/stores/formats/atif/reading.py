"""A run's documents as sessions: subagents are sessions of their own, and a continuation joins what it continues."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from apps.stores.format import Unit
from apps.stores.formats.atif import layout
from apps.stores.formats.atif.steps import Builder, Earlier, own_extra, references
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, Object, decode_object
from apps.stores.reading.resuming import Tail
from apps.stores.reading.unreadable import reporting_unreadable
from apps.stores.reading.values import as_list, as_object, as_objects, as_text
from apps.stores.records import NOT_READ, Origin, Problem, Reading, Session


@dataclass(slots=True, eq=False)
class Trajectory:
    fields: Object
    origin: Origin
    parent: "Trajectory | None" = None
    continuation: "Trajectory | None" = None
    continues: bool = False
    native_id: str = ""


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    reading, documents = Reading(), dict[str, Trajectory]()
    for path in sorted([*unit.present, *unit.vanished], key=lambda path: (len(path), path)):
        if _is_wanted(path, files):
            found = _document(path, files)
            if isinstance(found, Problem):
                reading.problems.append(found)
            elif found:
                documents[path] = found
    tail = Tail(unit, files, Earlier())
    tail.require(not reading.problems)
    if reading.problems and any(problem.path in files.archive for problem in reading.problems):
        return reading  # A file that was whole is being rewritten, and its sessions are not gone.
    documents = _without_copies(documents, unit)
    if len(documents) > 1:
        _link(documents)
    trajectories = [each for document in documents.values() for each in _with_embedded(document) if not each.continues]
    _name(trajectories)
    if len(documents) == len(trajectories) == 1:
        builder = _built(trajectories[0], documents, tail)
        return tail.reading(builder.session, reading.problems, builder.mark, builder.earlier)
    tail.require_whole()
    reading.sessions = [_built(each, documents, Tail(unit, files, Earlier())).session for each in trajectories]
    return reading


def _is_wanted(path: str, files: Files) -> bool:
    """Other JSON files beside the trajectories are neither archived nor reported."""
    is_named = posixpath.basename(path) == "trajectory.json"
    return is_named or path in files.archive or layout.is_trajectory(files.root / path)


def _document(path: str, files: Files) -> Trajectory | Problem | None:
    try:
        fields = decode_object(files.read(path))
    except Damaged as damage:
        return Problem(path, damage.line, str(damage), NOT_READ)
    version = as_text(fields.get("schema_version"))
    if not version.startswith("ATIF-"):
        return None
    if version.partition(".")[0] != "ATIF-v1":
        return Problem(path, None, f"the version {version[:40]} is not supported", NOT_READ)
    if not isinstance(fields.get("steps"), list):
        return Problem(path, None, "it has no list of steps", NOT_READ)
    return Trajectory(fields, Origin(path))


def _without_copies(documents: dict[str, Trajectory], unit: Unit) -> dict[str, Trajectory]:
    """A file that was copied, or moved and perhaps written on, counts once, where it is now."""
    kept: dict[str, Object] = {}
    for path in sorted(documents, key=lambda path: path in unit.vanished):
        fields = documents[path].fields
        has_moved = path in unit.vanished and any(_leads_to(fields, other) for other in kept.values())
        if not has_moved and fields not in kept.values():
            kept[path] = fields
    return {path: document for path, document in documents.items() if path in kept}


def _leads_to(earlier: Object, later: Object) -> bool:
    same_id = earlier.get("trajectory_id") == later.get("trajectory_id")
    return same_id and later["steps"][: len(earlier["steps"])] == earlier["steps"]


def _beside(trajectory: Trajectory, path: object) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(trajectory.origin.path), as_text(path)))


def _link(documents: dict[str, Trajectory]) -> None:
    for document in documents.values():
        following = documents.get(_beside(document, document.fields.get("continued_trajectory_ref")))
        if following and not following.continues and document not in _chain(following):
            document.continuation, following.continues = following, True
    for document in [each for each in documents.values() if not each.continues]:
        for part in _chain(document):
            for reference in references(part.fields):
                child = documents.get(_beside(part, reference.get("trajectory_path")))
                if child and child is not document:
                    child.parent = document


def _chain(trajectory: Trajectory | None) -> Iterator[Trajectory]:
    while trajectory:
        yield trajectory
        trajectory = trajectory.continuation


def _with_embedded(trajectory: Trajectory) -> Iterator[Trajectory]:
    yield trajectory
    for part in () if trajectory.continues else _chain(trajectory):
        for number, fields in enumerate(as_list(part.fields.get("subagent_trajectories"))):
            origin = replace(part.origin, pointer=f"{part.origin.pointer}/subagent_trajectories/{number}")
            if isinstance(fields, dict):
                yield from _with_embedded(Trajectory(fields, origin, parent=trajectory))


def _name(trajectories: list[Trajectory]) -> None:
    """Of those that share an id, the one that is not a subagent keeps it, and the others add their place."""
    taken = set()
    for trajectory in sorted(trajectories, key=lambda each: each.parent is not None):
        place = trajectory.origin.path + trajectory.origin.pointer
        name = as_text(trajectory.fields.get("trajectory_id")) or as_text(trajectory.fields.get("session_id")) or place
        trajectory.native_id = f"{name} ({place})" if name in taken else name
        taken.add(trajectory.native_id)


def _built(trajectory: Trajectory, documents: dict[str, Trajectory], tail: Tail[Earlier]) -> Builder:
    fields, ours = trajectory.fields, own_extra(trajectory.fields)
    agent = as_object(fields.get("agent"))
    facts = {"Version": as_text(agent.get("version")), "Notes": as_text(fields.get("notes"))}
    session = Session(
        native_id=trajectory.native_id,
        path=trajectory.origin.path,
        title=as_text(ours.get("title")) or None,
        parent=trajectory.parent.native_id if trajectory.parent else as_text(ours.get("parent")) or None,
        agent=as_text(agent.get("name")),
        cwd=as_text(ours.get("cwd")),
        branch=as_text(ours.get("branch")),
        facts={label: value for label, value in facts.items() if value},
    )

    def subagent_of(reference: Object) -> str:
        child = documents.get(_beside(trajectory, reference.get("trajectory_path")))
        return child.native_id if child else as_text(reference.get("trajectory_id") or reference.get("session_id"))

    builder, parts = Builder(session, tail, subagent_of), list(_chain(trajectory))
    for part in parts:
        builder.add_trajectory(part.fields, part.origin)
    if not any(step.get("metrics") for part in parts for step in as_objects(part.fields.get("steps"))):
        builder.add_totals(as_object(parts[-1].fields.get("final_metrics")), as_text(agent.get("model_name")))
    return builder
