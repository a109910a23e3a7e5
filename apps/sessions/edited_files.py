"""The files that a session and its subagents edited, each with its edits in order."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Q
from django.db.models.functions import Length

from apps.core.bulk import select_each
from apps.sessions.content import Content
from apps.sessions.models import Body, FileEdit, Session, Step, calls_that
from apps.stores.calls import Verb
from apps.stores.file_operations import sections_of

MAX_BYTES_FOR_RENAMES = 2_000_000  # Packed. Renames in later patches are not followed.


class MadeEdit(NamedTuple):
    session: Session
    step_id: int
    at_ms: int
    path: str
    added: int
    removed: int
    packed_size: int


@dataclass
class EditedFile:
    path: str  # Its last name.
    earlier_paths: list[str] = field(default_factory=list)
    edits: list[MadeEdit] = field(default_factory=list)  # Only those that count.

    @property
    def paths(self) -> list[str]:
        return [*self.earlier_paths, self.path]

    @property
    def plus(self) -> int:
        return sum(edit.added for edit in self.edits)

    @property
    def minus(self) -> int:
        return sum(edit.removed for edit in self.edits)


def edited_files(session: Session, subagents: Sequence[Session]) -> list[EditedFile]:
    """List the files by path. A subagent's edits are among them if it has times and worked in the same checkout."""
    sessions = [session, *(child for child in subagents if child.started_at and child.root == session.root)]
    edits = _made_edits(sessions)
    renames = _renames(sessions, edits)
    files: dict[str, EditedFile] = {}
    for edit in edits:
        file = files.setdefault(edit.path, EditedFile(edit.path))
        file.edits.append(edit)
        new_path = renames.get((edit.step_id, edit.path))
        if new_path and new_path not in files:
            file.earlier_paths.append(file.path)
            file.path = new_path
            files[new_path] = files.pop(edit.path)
    listed = {path for file in files.values() for path in file.paths}
    for path in set(session.file_edits.values_list("path", flat=True)) - listed:
        files[path] = EditedFile(path)
    return [files[path] for path in sorted(files)]


def contents_of(step_ids: Iterable[int]) -> dict[int, Content]:
    return {pk: Content.unpacked(packed) for pk, packed in select_each(Body, "packed_content", list(set(step_ids)))}


def _made_edits(sessions: Sequence[Session]) -> list[MadeEdit]:
    """Merge the sessions' edits by time. Each session's own stay in the order of its steps."""
    by_id = {session.pk: session for session in sessions}
    by_session: dict[int, list[MadeEdit]] = {pk: [] for pk in by_id}
    rows = FileEdit.objects.made().filter(session__in=by_id).order_by("step", "pk")
    columns = ("session", "step", "step__at_ms", "path", "added", "removed", Length("step__body__packed_content"))
    for session_id, step_id, at_ms, path, added, removed, size in rows.values_list(*columns):
        by_session[session_id].append(MadeEdit(by_id[session_id], step_id, at_ms or 0, path, added, removed, size or 0))
    return list(heapq.merge(*by_session.values(), key=lambda edit: edit.at_ms))


def _renames(sessions: Sequence[Session], edits: Sequence[MadeEdit]) -> dict[tuple[int, str], str]:
    """Map a step and a path to the path that the step moved that file to. Only a patch can say so."""
    may_patch = Q(name__icontains="patch") | calls_that(Verb.SHELL)
    edit_steps = FileEdit.objects.filter(session__in=sessions).values("step")
    patches = set(Step.objects.filter(may_patch, pk__in=edit_steps).values_list("pk", flat=True))
    wanted: dict[int, Session] = {}
    bytes_left = MAX_BYTES_FOR_RENAMES
    for edit in edits:
        if edit.step_id in patches and edit.step_id not in wanted and edit.packed_size <= bytes_left:
            wanted[edit.step_id] = edit.session
            bytes_left -= edit.packed_size
    renames = {}
    for step_id, content in contents_of(wanted).items():
        session = wanted[step_id]
        for section in sections_of(content.arguments):
            if section.moved_to:
                renames[step_id, session.file_path(section.path)] = session.file_path(section.moved_to)
    return renames
