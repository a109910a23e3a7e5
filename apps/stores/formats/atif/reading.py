"""Reading a run's documents: subagents are sessions of their own, and a continuation joins what it continues."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from apps.stores.format import Unit
from apps.stores.formats.atif import layout
from apps.stores.formats.atif.steps import Builder, own_extra, subagent_references
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object, objects_at
from apps.stores.reading.values import as_object, as_text, filled
from apps.stores.records import NOT_READ, Origin, Problem, Reading, Session


@dataclass(slots=True, eq=False)
class Trajectory:
    fields: Object
    origin: Origin
    parent: "Trajectory | None" = None
    continuation: "Trajectory | None" = None
    continues: bool = False
    native_id: str = ""


def read(unit: Unit, files: Files) -> Reading:
    problems: list[Problem] = []
    documents = {}
    for path in sorted([*unit.present, *unit.vanished], key=lambda path: (len(path), path)):
        if fields := _document(path, files, problems):
            documents[path] = Trajectory(fields, Origin(path))
    if any(problem.path in files.archive for problem in problems):
        return Reading(problems=problems)  # A file that was whole is being rewritten, and its sessions are not gone.
    documents = _without_copies(documents, unit)
    _link(documents)
    trajectories: list[Trajectory] = []
    for document in documents.values():
        if not document.continues:
            trajectories += _with_embedded(document)
    _name(trajectories)
    return Reading([_session(each, documents, files) for each in trajectories], problems)


def _document(path: str, files: Files, problems: list[Problem]) -> Object | None:
    """Read a trajectory. Other JSON files beside the trajectories are neither archived nor reported."""
    is_named = posixpath.basename(path) == "trajectory.json"
    if not (is_named or path in files.archive or layout.is_trajectory(files.root / path)):
        return None
    fields = files.document(path, problems) or {}
    version = as_text(fields.get("schema_version"))
    if not version.startswith("ATIF-"):
        return None
    if version.partition(".")[0] != "ATIF-v1":
        problems.append(Problem(path, None, f"the version {version[:40]} is not supported", NOT_READ))
    elif not isinstance(fields.get("steps"), list):
        problems.append(Problem(path, None, "it has no list of steps", NOT_READ))
    else:
        return fields
    return None


def _without_copies(documents: dict[str, Trajectory], unit: Unit) -> dict[str, Trajectory]:
    """Keep only one of a file that was copied, or moved and perhaps written on: the one where it is now."""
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
    """Set each document's continuation and parent."""
    for document in documents.values():
        following = documents.get(_beside(document, document.fields.get("continued_trajectory_ref")))
        if following and not following.continues and document not in _chain(following):
            document.continuation = following
            following.continues = True
    for document in [each for each in documents.values() if not each.continues]:
        for part in _chain(document):
            for reference in subagent_references(part.fields):
                child = documents.get(_beside(part, reference.get("trajectory_path")))
                if child and child is not document:
                    child.parent = document


def _chain(trajectory: Trajectory | None) -> Iterator[Trajectory]:
    while trajectory:
        yield trajectory
        trajectory = trajectory.continuation


def _with_embedded(trajectory: Trajectory) -> Iterator[Trajectory]:
    yield trajectory
    for part in _chain(trajectory):
        for fields, origin in objects_at(part.fields, "subagent_trajectories", part.origin):
            yield from _with_embedded(Trajectory(fields, origin, parent=trajectory))


def _name(trajectories: list[Trajectory]) -> None:
    """Give each a unique id. Of those that share one, the parent keeps it and the others add their place."""
    taken = set()
    for trajectory in sorted(trajectories, key=lambda each: each.parent is not None):
        place = trajectory.origin.path + trajectory.origin.pointer
        name = as_text(trajectory.fields.get("trajectory_id")) or as_text(trajectory.fields.get("session_id")) or place
        trajectory.native_id = f"{name} ({place})" if name in taken else name
        taken.add(trajectory.native_id)


def _session(trajectory: Trajectory, documents: dict[str, Trajectory], files: Files) -> Session:
    fields = trajectory.fields
    ours = own_extra(fields)
    agent = as_object(fields.get("agent"))
    session = Session(
        native_id=trajectory.native_id,
        path=trajectory.origin.path,
        title=as_text(ours.get("title")) or None,
        parent=trajectory.parent.native_id if trajectory.parent else as_text(ours.get("parent")) or None,
        agent=as_text(agent.get("name")),
        cwd=as_text(ours.get("cwd")),
        branch=as_text(ours.get("branch")),
        remote=as_text(ours.get("remote")),
        facts=filled({"Version": as_text(agent.get("version")), "Notes": as_text(fields.get("notes"))}),
    )

    def subagent_of(reference: Object) -> str:
        child = documents.get(_beside(trajectory, reference.get("trajectory_path")))
        return child.native_id if child else as_text(reference.get("trajectory_id") or reference.get("session_id"))

    builder = Builder(session, files, subagent_of)
    parts = list(_chain(trajectory))
    for part in parts:
        builder.add_trajectory(part.fields, part.origin)
    if not builder.has_metrics:
        builder.add_totals(as_object(parts[-1].fields.get("final_metrics")), as_text(agent.get("model_name")))
    return session
